package dev.singleinstance.internal.job.run;

import dev.singleinstance.internal.lease.StoreCalls;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/**
 * Tells all instances that some job needs them before its next routine check. It is one record that each instance reads
 * once a second, however many jobs there are, and any change to it is a ring.
 */
public final class Doorbell {

    /** Earlier releases take it for the record of a job that they do not have. */
    public static final String NAME = "lockStore:doorbell";

    private final StoreCalls calls;
    private volatile Optional<String> heard = Optional.empty();

    Doorbell(StoreCalls calls) {
        this.calls = calls;
    }

    /** Never fails. If the write finds the record changed, somebody else has rung since the read, which does as well. */
    CompletableFuture<?> ring() {
        String next = "v=1 ring=" + UUID.randomUUID();
        return calls.readRecord(NAME)
                .thenCompose(text -> calls.writeRecord(NAME, text.orElse(null), next, false))
                .exceptionally(failure -> false);
    }

    void listen(Runnable onRing) {
        var unused = calls.peekAtRecord(NAME).thenAccept(text -> {
            if (!text.equals(heard)) {
                heard = text;
                onRing.run();
            }
        });
    }
}

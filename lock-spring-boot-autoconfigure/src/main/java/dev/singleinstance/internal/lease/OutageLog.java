package dev.singleinstance.internal.lease;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.RefusedException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Says once that the store fails, and once that it is back. It logs from a worker, so that a stalled log delays no renewal. */
final class OutageLog {

    private static final Log log = LogFactory.getLog(OutageLog.class);

    /** In a partial outage other calls go on succeeding, so they count as recovery only after this long. */
    private static final long QUIET_NANOS = Duration.ofSeconds(5).toNanos();

    private record Failure(String step, String name, boolean refused, long at) {}

    private final Timekeeper time;
    private final AtomicReference<@Nullable Failure> latest = new AtomicReference<>();

    OutageLog(Timekeeper time) {
        this.time = time;
    }

    LockStoreException failed(String step, String name, Throwable failure) {
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        String message = "Could not " + step + " " + quote(name) + ": "
                + Objects.requireNonNullElse(root.getMessage(), root.toString());
        if (latest.getAndSet(new Failure(step, name, root instanceof RefusedException, time.nanoTime())) == null) {
            time.offload(() ->
                    log.warn("The lock store is failing; until it recovers, ticks are skipped and no lock is granted. "
                            + message));
        }
        return new LockStoreException(message, failure);
    }

    void answered(String step, String name) {
        Failure failure = latest.get();
        if (failure == null) {
            return;
        }
        // A store that refuses writes still answers reads.
        boolean comparable = !failure.refused() || failure.step().equals(step);
        boolean telling = failure.name().equals(name) || time.nanoTime() - failure.at() > QUIET_NANOS;
        if (comparable && telling && latest.compareAndSet(failure, null)) {
            time.offload(() -> log.info("The lock store has recovered"));
        }
    }
}

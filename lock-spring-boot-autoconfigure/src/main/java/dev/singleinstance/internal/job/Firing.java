package dev.singleinstance.internal.job;

import dev.singleinstance.JobRunEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One firing of a trigger on this instance. It can reach its job several times: in a retry from outside the aspect, and
 * when the job looks again later.
 */
public final class Firing {

    private final String id = Long.toHexString(UUID.randomUUID().getLeastSignificantBits());
    private final Trigger trigger;
    private final @Nullable Instant tick;
    private final Consumer<Firing> dispatcher;
    private final @Nullable RecordedRun repeats;
    private final CompletableFuture<Optional<JobRunEvent.Outcome>> verdict = new CompletableFuture<>();
    private volatile boolean catchUp;
    private volatile @Nullable Throwable failure;
    private OptionalLong lookingSince = OptionalLong.empty();

    /** The dispatcher has the guarded method called again with this firing, and does not wait for it. */
    public Firing(Trigger trigger, @Nullable Instant tick, Consumer<Firing> dispatcher) {
        this(trigger, tick, dispatcher, null);
    }

    Firing(Trigger trigger, @Nullable Instant tick, Consumer<Firing> dispatcher, @Nullable RecordedRun repeats) {
        this.trigger = trigger;
        this.tick = tick;
        this.dispatcher = dispatcher;
        this.repeats = repeats;
    }

    public static Firing direct() {
        return new Firing(Trigger.DIRECT, null, firing -> {});
    }

    public Optional<Instant> tick() {
        return Optional.ofNullable(tick);
    }

    /** What an earlier attempt of this firing threw. */
    public Optional<Throwable> failure() {
        return Optional.ofNullable(failure);
    }

    /** Marks this firing's run in the record, so that it can tell its own write from a peer's. */
    String id() {
        return id;
    }

    /** The abandoned run that this firing starts again. */
    Optional<RecordedRun> repeats() {
        return Optional.ofNullable(repeats);
    }

    Firing asCatchUp() {
        catchUp = true;
        return this;
    }

    boolean isCatchUp() {
        return catchUp;
    }

    /** Why the firing was skipped when it first reached its job; empty if it started. */
    public CompletableFuture<Optional<JobRunEvent.Outcome>> verdict() {
        return verdict.copy();
    }

    /** Whether this was the first verdict. */
    boolean settle(Optional<JobRunEvent.Outcome> skip) {
        return verdict.complete(skip);
    }

    Trigger trigger() {
        return trigger;
    }

    boolean isDirect() {
        return trigger.kind() == Trigger.Kind.DIRECT;
    }

    void attemptEnded(@Nullable Throwable failure) {
        this.failure = failure;
    }

    synchronized boolean isLookingAgain() {
        return lookingSince.isPresent();
    }

    /** Notes that another look is planned, and returns the time since the first was. */
    synchronized Duration lookAgain(long nanoTime) {
        lookingSince = OptionalLong.of(lookingSince.orElse(nanoTime));
        return Duration.ofNanos(nanoTime - lookingSince.getAsLong());
    }

    void dispatch() {
        dispatcher.accept(this);
    }
}

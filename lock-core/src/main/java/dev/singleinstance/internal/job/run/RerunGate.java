package dev.singleinstance.internal.job.run;

import dev.singleinstance.internal.store.JobId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps the last rerun of a key or a shard apart from its job's other reruns on this instance. Those that a crash has cut
 * off come due together, and one of them may have caused it. Side by side, that one would use up the reruns of all.
 */
final class RerunGate {

    /** It stands in nobody's way after {@code until}, so that a long or hung one holds up no other. */
    private record Rerun(String job, boolean isLast, long until, CompletableFuture<?> ended) {}

    private final List<Rerun> running = new ArrayList<>();

    synchronized boolean tryEnter(JobId id, boolean isLast, long now, Duration ttl, CompletableFuture<?> ended) {
        running.removeIf(other -> other.ended().isDone() || now - other.until() >= 0);
        boolean free = running.stream().noneMatch(other -> other.job().equals(id.job()) && (isLast || other.isLast()));
        return free && running.add(new Rerun(id.job(), isLast, now + ttl.toNanos(), ended));
    }
}

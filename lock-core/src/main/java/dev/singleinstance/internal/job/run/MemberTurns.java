package dev.singleinstance.internal.job.run;

import static dev.singleinstance.internal.Text.quote;
import static dev.singleinstance.internal.job.schedule.Instants.millis;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.PlannedRun;
import dev.singleinstance.internal.job.rules.Decision;
import dev.singleinstance.internal.job.rules.IndexRules;
import dev.singleinstance.internal.job.rules.JobState;
import dev.singleinstance.internal.job.rules.Prompt;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.MemberStore;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/** What a worker does with a key or a shard that it has taken. Whatever it leaves undone comes back from the index. */
final class MemberTurns {
    private static final Duration QUIET = Duration.ofMinutes(1);

    private final JobEngine engine;
    private final RecordAccess records;
    private final Executor threads;
    private final RerunGate reruns = new RerunGate();
    private final Map<String, Long> complainedAt = new ConcurrentHashMap<>();

    MemberTurns(JobEngine engine) {
        this.engine = engine;
        this.records = engine.records;
        this.threads = records.time.forScheduledWork(records.time::offload);
    }

    /** Completes when the worker is free again. */
    CompletableFuture<?> take(JobId id, String text, JobRecord parent, long readAt) {
        return completedFuture(true)
                .thenComposeAsync(
                        go -> {
                            if (!engine.active.enter(false)) {
                                return completedFuture(true);
                            }
                            return Futures.catching(() -> decodeAndPlay(id, text, parent, readAt))
                                    .whenComplete((done, failure) -> engine.active.leave());
                        },
                        threads)
                .exceptionally(failure -> failed(id, failure));
    }

    /**
     * Logs a failure, at most once a minute per job, since it could recur every few seconds for any number of keys. A
     * failure of the store is left to the outage log.
     */
    boolean failed(JobId id, Throwable failure) {
        long now = records.time.nanoTime();
        if (!(Futures.cause(failure) instanceof LockStoreException)
                && complainedAt.merge(id.job(), now, (last, same) -> now - last < QUIET.toNanos() ? last : now)
                        == now) {
            records.reporter.error("Could not look after", id, failure);
        }
        return true;
    }

    boolean isHungHere(JobId id) {
        return records.registry.statusOf(id).hung.stream()
                .anyMatch(run -> run.id().equals(id));
    }

    private CompletableFuture<Boolean> decodeAndPlay(JobId id, String text, JobRecord parent, long readAt) {
        Snapshot taken;
        try {
            taken = records.decode(id, Optional.of(text), parent, readAt);
        } catch (IllegalStateException damaged) {
            // Its text stays as it is. It is listed as failing, so that an operator sees it, and looked at less often.
            MemberStore.Listing listing = new MemberStore.Listing(
                    Optional.of(millis(records.time.now().plus(QUIET))), id.isKey(), id.isKey());
            return records.calls.writeMember(id, text, text, listing, false).thenApply(listed -> failed(id, damaged));
        }
        if (isHungHere(id)) {
            engine.workers.leaveToPeers(taken);
            return completedFuture(true);
        }
        if (!IndexRules.of(records.stateOf(taken)).isUnderstood()) {
            engine.workers.leaveToPeers(taken);
            throw new IllegalStateException("This instance cannot read the schedule "
                    + quote(String.valueOf(taken.record().schedule()))
                    + ", and leaves the key to other instances. Its JDK may lack the time zone.");
        }
        Turn turn = engine.turn(id, completedFuture(taken));
        return turn.play(record -> new Prompt.Check(true)).thenCompose(decision -> {
            Snapshot now = requireNonNull(turn.snapshot());
            if (decision instanceof Decision.Dispatch owed) {
                Firing firing = Firing.of(owed.planned(), id);
                firing.known.set(now);
                return (owed.planned().cause() == PlannedRun.Cause.RERUN
                                ? rerun(firing, records.stateOf(now), 0)
                                : call(firing))
                        .thenCompose(done -> isStillDue(firing)
                                ? RecordWrite.offerAgain(records, now).thenApply(offered -> true)
                                : completedFuture(true));
            }
            return now.equals(taken) ? relist(now) : review(id);
        });
    }

    /**
     * Whether something is due although the firing was skipped: another run took the last permit, or a newer tick overtook
     * this run on its way to the lock. Left alone, the key or shard would stay out of the index for two seconds.
     */
    private static boolean isStillDue(Firing firing) {
        return firing.metLimit || firing.verdict().getNow(Optional.empty()).equals(Optional.of(Outcome.SKIPPED_TAKEN));
    }

    /** It waits a second for other reruns, and is then left to the index. */
    private CompletableFuture<Boolean> rerun(Firing firing, JobState state, int pauses) {
        boolean last = firing.planned.earlier().reruns()
                >= state.settings().rerunsOf(requireNonNull(firing.planned.repeats()));
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        if (records.fleet.alone() || reruns.tryEnter(state.id(), last, records.time.nanoTime(), state.ttl(), ended)) {
            return call(firing).whenComplete((done, failure) -> ended.complete(true));
        }
        return pauses == 50
                ? completedFuture(true)
                : records.calls.pause(Duration.ofMillis(20)).thenCompose(over -> rerun(firing, state, pauses + 1));
    }

    /** The method reports its own outcome. */
    private CompletableFuture<Boolean> call(Firing firing) {
        JobId id = firing.member().orElseThrow();
        return completedFuture(true)
                .thenComposeAsync(go -> records.registry.jobOf(id).call(firing), threads)
                .handle((event, failure) -> true)
                .thenCompose(ended -> review(id));
    }

    /**
     * Taking it from the index has postponed it by a moment. Writing the record restores its real due time, or deletes a
     * key that is finished. One that is due but cannot start, as during a pause or a long run, comes back by itself.
     */
    private CompletableFuture<Boolean> relist(Snapshot taken) {
        IndexRules rules = IndexRules.of(records.stateOf(taken));
        return !rules.isDue() || rules.isSpent()
                ? records.write(taken, taken.record(), false).thenApply(written -> true)
                : completedFuture(true);
    }

    /** After a shard has changed, and only if none is still waiting to start, since a review reads every shard's record. */
    private CompletableFuture<Boolean> review(JobId id) {
        Instant now = records.time.now();
        return !id.isShard()
                ? completedFuture(true)
                : records.offIoThread(records.calls.takeDue(id.job(), JobId.Kind.SHARD, now, 0, now))
                        .thenCompose(due -> due.next().equals(Optional.of(Instant.EPOCH))
                                ? completedFuture(true)
                                : engine.reviewShards(id.parent()).thenApply(done -> true));
    }
}

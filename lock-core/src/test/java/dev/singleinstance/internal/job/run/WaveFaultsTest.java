package dev.singleinstance.internal.job.run;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.CatchUp;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.Lease;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordCodec;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.rules.KeyChange;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.WaveStore.Move;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestJob;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A key's run on a store with waves, whose answers are late or lost. */
class WaveFaultsTest {

    private static final Duration TTL = Duration.ofSeconds(2);
    private static final JobId KEY = JobId.key("job", "a");

    private final ManualTime time = new ManualTime();
    private final MemoryStore store = new MemoryStore(time);
    private final List<Run> runs = new ArrayList<>();
    private final List<Move> moves = new ArrayList<>();
    private Function<Move, CompletableFuture<Boolean>> fate = this::atOnce;

    @Test
    void aRunIsTwoMoves() {
        schedule(instance(), JobSchedule.once(time.now()));
        finish();

        assertThat(moves).extracting(Move::starts).containsExactly(true, false);
        assertThat(record().runs()).singleElement().matches(run -> run.endedAs(Outcome.SUCCEEDED));
        assertThat(store.isBusy(KEY.name()).join()).isFalse();
    }

    @Test
    void lostRepliesCostNothing() {
        fate = move -> atOnce(move).thenCompose(made -> failedFuture(new IOException("connection reset")));
        schedule(instance(), JobSchedule.once(time.now()));
        finish();
        time.advance(60_000);

        assertThat(runs)
                .singleElement()
                .satisfies(run ->
                        assertThat(run.firing().result().join().outcome()).isEqualTo(Outcome.SUCCEEDED));
        assertThat(record().runs()).singleElement().matches(run -> run.endedAs(Outcome.SUCCEEDED));
    }

    @Test
    void aStartWhoseReplyComesAfterItsTtlIsCheckedAgainstTheRecord() {
        fate = move -> moves.size() == 1 ? repliedAfter(5000, move) : atOnce(move);
        schedule(instance(), JobSchedule.once(time.now()));
        time.advance(4000);

        // A peer has found the run abandoned and finished it, and the key is gone.
        store.deleteMember(KEY, store.readRecord(KEY.name()).join().orElseThrow())
                .join();
        time.advance(60_000);

        assertThat(runs).isEmpty();
    }

    @Test
    void aLeaseWhoseReleaseIsOnItsWayIsNeitherHeldNorLost() {
        schedule(instance(), JobSchedule.once(time.now()));
        List<LossReason> losses = new ArrayList<>();
        Lease lease = runs.get(0).lease();
        lease.onLoss(losses::add);
        fate = move -> repliedAfter(1000, move);

        finish();
        assertThat(lease.isHeld()).isFalse();
        time.advance(5000);

        assertThat(losses).isEmpty();
    }

    @Test
    void aStartThatAWaveDeclinesNeedsNoWriteToTakeItBack() {
        store.acquire(new Claim(KEY.name(), LockRequest.exclusive("job"), Duration.ofMinutes(1), "dead"))
                .join();
        schedule(instance(), JobSchedule.once(time.now()));
        time.advance(5000);

        assertThat(moves).isNotEmpty();
        assertThat(record().revision()).isOne();
    }

    @Test
    @Tag("slow")
    void aKeyKeepsThreeRunsWhileAllSucceedAndTenFromAFailureOn() {
        schedule(instance(), JobSchedule.every(Duration.ofHours(1)));
        List<Integer> kept = new ArrayList<>();
        for (int hour = 0; hour < 17; hour++) {
            time.advance(3_600_000);
            TestJob.finish(runs.get(hour), hour == 4 ? new IllegalStateException() : null);
            time.advance(0);
            kept.add(record().runs().size());
        }

        assertThat(kept).containsExactly(1, 2, 3, 3, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10, 3, 3);
    }

    private JobRecord record() {
        return RecordCodec.decode(store.readRecord(KEY.name()).join().orElseThrow());
    }

    private CompletableFuture<Boolean> atOnce(Move move) {
        return completedFuture(MemoryWaves.make(move, store));
    }

    private CompletableFuture<Boolean> repliedAfter(long millis, Move move) {
        return atOnce(move).thenCombine(Futures.after(Duration.ofMillis(millis), time), (made, over) -> made);
    }

    private void schedule(JobEngine instance, JobSchedule schedule) {
        instance.keys().apply(new KeyChange(KEY, schedule.toString())).join();
        time.advance(10);
    }

    private void finish() {
        Run run = runs.get(runs.size() - 1);
        var unused = run.leave(run.firing(), null);
        time.advance(0);
    }

    private JobEngine instance() {
        LockStore withWaves = (LockStore) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {LockStore.class},
                (proxy, method, arguments) -> switch (method.getName()) {
                    case "hasWaves" -> true;
                    case "wave" -> {
                        moves.add((Move) ((List<?>) arguments[0]).get(0));
                        yield fate.apply(moves.get(moves.size() - 1)).thenApply(List::of);
                    }
                    default -> method.invoke(store, arguments);
                });
        JobEngine jobs =
                Core.on(withWaves, time, "instance", Duration.ofSeconds(10)).jobs();
        jobs.registry()
                .define(new JobSettings(
                        LockRequest.exclusive("job").withTtl(TTL),
                        true,
                        JobSettings.UNSET,
                        Duration.ZERO,
                        CatchUp.NEWEST,
                        0,
                        TTL,
                        1,
                        true,
                        0))
                .calledBy(firing -> jobs.start(KEY, firing)
                        .thenApply(TestJob::enter)
                        .thenCompose(run -> {
                            run.ifPresent(runs::add);
                            return firing.result();
                        }));
        jobs.startRecovery();
        time.advance(500);
        return jobs;
    }
}

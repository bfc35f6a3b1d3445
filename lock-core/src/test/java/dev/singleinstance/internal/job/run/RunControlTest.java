package dev.singleinstance.internal.job.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.CatchUp;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.job.record.PlannedRun;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.RecordedRun.Note;
import dev.singleinstance.internal.job.record.ShardedTick;
import dev.singleinstance.internal.job.rules.Diagnosis;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.rules.KeyChange;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.lease.HeldLease;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestJob;
import dev.singleinstance.testing.Wire;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.assertj.core.data.Percentage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Limits, stops and progress, on two instances and a manual clock. */
class RunControlTest {

    private final ManualTime time = new ManualTime();
    private final MemoryStore store = new MemoryStore(time);
    private final Wire wire = new Wire();
    private final Core here = Core.on(wire.to(store), time, "here");
    private final Core there = Core.on(store, time, "there");
    private final List<Run> runs = new ArrayList<>();

    private <T> T settled(CompletableFuture<T> call) {
        for (int i = 0; i < 200 && !call.isDone(); i++) {
            time.advance(10);
        }
        assertThat(call).isDone();
        return call.join();
    }

    private Job define(Core core, int shards, boolean keyed, int maxConcurrent) {
        JobEngine jobs = core.jobs();
        Job job = jobs.registry()
                .define(new JobSettings(
                        LockRequest.exclusive("job").withTtl(Duration.ofSeconds(3)),
                        true,
                        3,
                        Duration.ZERO,
                        CatchUp.NEWEST,
                        3,
                        Duration.ofMillis(10),
                        shards,
                        keyed,
                        maxConcurrent));
        job.calledBy(firing -> {
            var unused = jobs.start(firing.member().orElseThrow(), firing)
                    .thenApply(TestJob::enter)
                    .thenAccept(run -> run.ifPresent(runs::add));
            return firing.result();
        });
        if (!keyed) {
            jobs.registry()
                    .addTrigger(job, Core.schedule("cron 0 0 0 * * * UTC").all().get(0), firing -> {
                        var unused = jobs.start(job.id(), firing)
                                .thenApply(TestJob::enter)
                                .thenAccept(run -> run.ifPresent(runs::add));
                    });
        }
        jobs.startRecovery();
        time.advance(300);
        return job;
    }

    private Run startPlainJob() {
        define(there, 1, false, 0);
        return settled(here.jobs()
                        .start(define(here, 1, false, 0).id(), new Firing(Trigger.CRON, ManualTime.START))
                        .thenApply(TestJob::enter))
                .orElseThrow();
    }

    private void schedule(int keys) {
        for (int i = 0; i < keys; i++) {
            settled(there.jobs()
                    .keys()
                    .apply(new KeyChange(
                            JobId.key("job", "key-" + i),
                            JobSchedule.once(time.now()).toString())));
        }
    }

    private List<Run> inMethod() {
        return runs.stream().filter(run -> !run.hasReturned()).toList();
    }

    private Diagnosis seenThere() {
        return settled(there.jobs().inspect(JobId.of("job")));
    }

    private RecordedRun newest() {
        return seenThere().state().record().runs().get(0);
    }

    private boolean stop() {
        return settled(there.jobs().stop(JobId.of("job"), Optional.empty(), "ann"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void noMoreKeysOrShardsRunInTheFleetThanTheLimitAllows(boolean keyed) {
        define(there, keyed ? 1 : 20, keyed, 3);
        Job job = define(here, keyed ? 1 : 20, keyed, 3);
        if (keyed) {
            schedule(20);
        } else {
            settled(here.jobs()
                    .start(job.id(), new Firing(Trigger.CRON, ManualTime.START))
                    .thenApply(TestJob::enter));
        }

        time.advance(5000);
        for (int left = 20; left > 0; left--) {
            assertThat(inMethod()).hasSize(Math.min(3, left));
            settled(TestJob.leave(inMethod().get(0), null));
            time.advance(600);
        }

        assertThat(runs).extracting(Run::id).hasSize(20).doesNotHaveDuplicates();
    }

    @Test
    void keysThatWaitForTheLimitCostNoCallsOfTheirOwn() {
        define(here, 1, true, 2);
        List<Integer> calls = new ArrayList<>();
        for (int keys : List.of(3, 300)) {
            schedule(keys);
            time.advance(9000);
            wire.steps().clear();
            time.advance(21_000);
            calls.add(wire.steps().size());
        }

        assertThat(inMethod()).hasSize(2);
        assertThat(calls.get(1)).isCloseTo(calls.get(0), Percentage.withPercentage(10));
    }

    @Test
    void aDirectCallOfAKeyCountsTowardsTheLimit() {
        define(here, 1, true, 1);
        schedule(1);
        time.advance(1000);
        Firing direct = Firing.direct();

        assertThat(settled(here.jobs().start(JobId.key("job", "other"), direct).thenApply(TestJob::enter)))
                .isEmpty();
        assertThat(direct.verdict().join()).contains(Outcome.SKIPPED_BUSY);
    }

    @Test
    void aDeadInstancesShareOfTheLimitIsFreeAfterItsTtl() {
        define(here, 1, true, 1);
        schedule(2);
        time.advance(1000);
        define(there, 1, true, 1);
        wire.cut();

        time.advance(4000);

        assertThat(runs).extracting(run -> run.lease().isHeld()).containsExactly(false, true);
    }

    @Test
    void aRunKnowsOfItsStopWithinTwoSecondsEvenIfAReadIsLost() {
        Run run = startPlainJob();
        assertThat(stop()).isTrue();
        wire.next(2, "readRecord", Wire.Fate.REQUEST_LOST);

        time.advance(1900);

        assertThat(run.lease().isHeld()).isFalse();
    }

    @Test
    void aStoppedTickIsNotRerunWhenItsInstanceDiesAndIsNotOverdue() {
        startPlainJob();
        wire.cut();
        assertThat(stop()).isTrue();
        time.advance(60_000);

        assertThat(runs).isEmpty();
        assertThat(newest().note(Note.STOPPED_BY)).isEqualTo("ann");
        assertThat(newest().isRunning()).isFalse();
        assertThat(seenThere().trouble()).isEmpty();
    }

    @Test
    void aRunThatIsDoneBeforeItHearsOfItsStopHasSucceeded() {
        Run run = startPlainJob();
        assertThat(stop()).isTrue();

        settled(TestJob.leave(run, null));

        assertThat(newest().endedAs(Outcome.SUCCEEDED)).isTrue();
        assertThat(run.firing().result().join().outcome()).isEqualTo(Outcome.SUCCEEDED);
    }

    @Test
    void aRunThatFailsBeforeItHearsOfItsStopIsNotRetried() {
        Run run = startPlainJob();
        assertThat(stop()).isTrue();

        settled(TestJob.leave(run, new IllegalStateException()));
        time.advance(60_000);

        assertThat(runs).isEmpty();
        assertThat(run.firing().result().join().outcome()).isEqualTo(Outcome.LOST);
    }

    @Test
    void aRunThatHasHeardOfItsStopIsNotRerunIfTheStoreForgetsIt() {
        Run run = startPlainJob();
        String before = store.readRecord("job").join().orElseThrow();
        assertThat(stop()).isTrue();
        time.advance(1000);
        assertThat(store.writeRecord("job", store.readRecord("job").join().orElseThrow(), before, false)
                        .join())
                .isTrue();

        settled(TestJob.leave(run, new InterruptedException()));
        time.advance(60_000);

        assertThat(runs).isEmpty();
        assertThat(newest().note(Note.STOPPED_BY)).isEqualTo("ann");
    }

    @Test
    void aStoppedDirectCallOfAKeyWithoutAScheduleIsNotRetriedByAnOuterAspect() {
        define(here, 1, true, 0);
        JobId key = JobId.key("job", "other");
        Run run = settled(here.jobs().start(key, Firing.direct()).thenApply(TestJob::enter))
                .orElseThrow();
        assertThat(settled(here.jobs().stop(key, Optional.empty(), "ann"))).isTrue();
        settled(TestJob.leave(run, new InterruptedException()));

        assertThat(settled(here.jobs().start(key, run.firing()).thenApply(TestJob::enter)))
                .isEmpty();
    }

    @Test
    void aKeyThatHangsGivesUpItsShareOfTheLimit() {
        define(here, 1, true, 1);
        schedule(2);
        time.advance(1000);

        ((HeldLease) runs.get(0).lease()).lose(LossReason.MAX_HOLD);
        time.advance(10_000);

        assertThat(runs).extracting(Run::id).hasSize(2).doesNotHaveDuplicates();
    }

    @Test
    void aLongRunThatFillsTheLimitDoesNotMakeItsJobLookLate() {
        Job job = define(here, 1, true, 1);
        schedule(1);

        time.advance(600_000);

        assertThat(here.jobs().registry().statusOf(job.id()).due().orElseThrow())
                .isAfter(time.now().minusSeconds(5));
    }

    @Test
    void aStopForAnotherTickLeavesTheRunAlone() {
        Run run = startPlainJob();

        assertThat(settled(there.jobs().stop(run.id(), Optional.of(Instant.EPOCH), "ann")))
                .isFalse();
        time.advance(3000);
        assertThat(run.lease().isHeld()).isTrue();
    }

    @Test
    void progressIsSavedAtMostEveryTwoSecondsAndWithTheOutcome() {
        Run run = startPlainJob();
        wire.steps().clear();

        for (int done = 1; done <= 1000; done++) {
            run.firing().progress(done, 2000);
            time.advance(10);
        }

        assertThat(wire.steps()).filteredOn("writeRecord"::equals).hasSizeBetween(4, 5);
        assertThat(Long.parseLong(newest().note(Note.DONE))).isBetween(700L, 1000L);
        run.firing().progress(Long.MAX_VALUE, 2000);
        run.stepCommitted();
        settled(TestJob.leave(run, null));
        assertThat(Stream.of(Note.DONE, Note.TOTAL, Note.STEPS).map(newest()::note))
                .containsExactly("2000", "2000", "1");
    }

    @Test
    void aShardThatIsGivenANewerTickWhileItsOldRunLingersStaysDue() {
        Job job = define(here, 2, false, 0);
        settled(here.jobs()
                .start(job.id(), new Firing(Trigger.CRON, ManualTime.START))
                .thenApply(TestJob::enter));
        time.advance(1000);
        Run lingering = inMethod().get(0);
        RecordAccess peer = there.jobs().records;
        ShardedTick newer = new ShardedTick(
                new PlannedRun(Trigger.CRON, time.now(), PlannedRun.Cause.FIRED)
                        .started("newer", null, "there", time.now()),
                2,
                true);
        List.of(job.id(), lingering.id())
                .forEach(id -> settled(peer.update(id, state -> state.record().with(next -> next.shards = newer))));
        time.advance(800);

        settled(TestJob.leave(lingering, null));
        time.advance(3000);

        assertThat(runs).filteredOn(run -> run.id().equals(lingering.id())).hasSize(2);
    }
}

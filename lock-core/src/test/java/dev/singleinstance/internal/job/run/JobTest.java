package dev.singleinstance.internal.job.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.singleinstance.Lease;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestJob;
import dev.singleinstance.testing.Wire.Fate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules for a firing, on a manual clock. */
class JobTest {

    private static final Trigger DELAY = new Trigger(Trigger.Kind.DELAY, Duration.ofSeconds(10));

    private final ManualTime time = new ManualTime();
    private final MemoryStore store = new MemoryStore(time);
    private final OneJobInstance a = new OneJobInstance("a", store, time);
    private final OneJobInstance b = new OneJobInstance("b", store, time);

    private String record() {
        return store.readRecord("job").join().orElseThrow();
    }

    @Test
    void aRunTakesFiveRoundTripsAndASkipAtMostTwo() {
        Run run = a.job.start(a.cron()).orElseThrow();
        assertThat(b.fire(b.cron())).isFalse();
        assertThat(b.wire.steps()).containsExactly("readRecord");
        time.advance(1);
        assertThat(b.fire(b.cron())).isFalse();
        TestJob.finish(run, null);

        assertThat(a.wire.steps()).containsExactly("readRecord", "acquire", "writeRecord", "writeRecord", "release");
        assertThat(b.wire.steps()).containsExactly("readRecord", "readRecord", "acquire");
    }

    @Test
    void eachFixedRateHasItsOwnTick() {
        Trigger fast = new Trigger(Trigger.Kind.RATE, Duration.ofSeconds(1));
        Trigger slow = new Trigger(Trigger.Kind.RATE, Duration.ofSeconds(60));
        assertThat(a.fire(a.cron())).isTrue();
        assertThat(a.fire(a.firing(fast, time.now()))).isTrue();
        assertThat(b.fire(b.firing(slow, time.now()))).isTrue();
        assertThat(b.fire(b.firing(fast, time.now()))).isFalse();
    }

    @Test
    void aFixedDelayCountsFromTheEndOfTheLastScheduledRunAnywhere() {
        Run run = a.job.start(a.firing(DELAY, null)).orElseThrow();
        time.advance(20_000);
        TestJob.finish(run, null);
        time.advance(9_999);
        assertThat(b.fire(b.firing(DELAY, null))).isFalse();
        assertThat(b.fire(Firing.direct())).isTrue();
        time.advance(1);
        assertThat(b.fire(b.firing(DELAY, null))).isTrue();
    }

    @Test
    void aFixedDelayCountsFromWhenARunWasFoundAbandoned() {
        assertThat(a.job.start(a.firing(DELAY, null))).isPresent();
        a.wire.cut();
        time.jump(60_000);
        assertThat(b.fire(b.firing(DELAY, null))).isFalse();
        assertThat(record()).contains("outcome=abandoned");
        time.advance(10_000);
        assertThat(b.fire(b.firing(DELAY, null))).isTrue();
    }

    @Test
    void aDirectCallUsesUpNoTickAndFailsLoudly() {
        assertThat(a.fire(Firing.direct())).isTrue();
        assertThat(a.fire(a.firing(Trigger.ONCE, null))).isTrue();
        assertThat(a.fire(a.cron())).isTrue();
        a.wire.cut();
        assertThatThrownBy(() -> a.fire(Firing.direct())).isInstanceOf(LockStoreException.class);
        time.advance(1);
        assertThat(a.fire(a.cron())).isFalse();
    }

    @Test
    void aHolderThatDiesBetweenLockAndTickDoesNotCostTheTick() {
        a.dieAt("writeRecord");
        assertThat(a.fire(a.cron())).isFalse();
        assertThat(b.fire(b.cron())).isFalse();

        time.advance(OneJobInstance.TTL + 1_100);

        assertThat(b.ran).hasSize(1);
    }

    @Test
    void aTickThatADeadRunWasInTheWayOfRunsOnceItsLockHasExpired() {
        assertThat(a.job.start(a.cron())).isPresent();
        a.wire.cut();
        time.advance(1);
        assertThat(b.fire(b.cron())).isFalse();
        time.advance(OneJobInstance.TTL + 1_100);
        assertThat(b.ran).hasSize(1);
    }

    @Test
    void aTickThatALiveRunWasInTheWayOfStaysSkipped() {
        Run run = a.job.start(a.cron()).orElseThrow();
        time.advance(1);
        b.fire(b.cron());
        time.advance(200);
        TestJob.finish(run, null);
        time.advance(10 * OneJobInstance.TTL);
        assertThat(b.ran).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFailedReadDoesNotQueueATickThatALiveRunWasInTheWayOf(boolean firstReadFails) {
        Run run = a.job.start(a.cron()).orElseThrow();
        time.advance(1);
        if (firstReadFails) {
            b.wire.cut();
        }
        b.fire(b.cron());
        b.wire.cut();
        time.advance(200);
        TestJob.finish(run, null);
        b.wire.mend();
        time.advance(10 * OneJobInstance.TTL);
        assertThat(b.ran).isEmpty();
    }

    @Test
    void aFiringWhoseTickHasSucceededIsNotDueAgain() {
        Firing firing = a.cron();
        assertThat(a.fire(firing)).isTrue();
        assertThat(a.fire(firing)).isFalse();
    }

    @Test
    void aDirectCallThatIsSittingOutALockEndsAtShutdown() {
        StoreCalls calls = new StoreCalls(new MemoryStore(time), time, Duration.ofSeconds(2));
        LeaseManager leases = new LeaseManager(calls, time, Duration.ofSeconds(30), "a");
        JobEngine jobs = new JobEngine(leases, calls, time, Core.fleet("", false));
        assertThat(leases.forApplication().tryAcquire(LockRequest.exclusive("job")))
                .isPresent();
        var call = jobs.start(jobs.registry().define(a.job.job().settings()).id(), Firing.direct());
        assertThat(call).isNotDone();

        leases.close();
        calls.close();
        time.advance(0);

        assertThat(call).isCompletedExceptionally();
    }

    @Test
    void aDirectCallSitsOutALockThatIsBusyWithNoRun() {
        Lease peer = a.core.tryLock("job", OneJobInstance.TTL).orElseThrow();
        var call = b.job.jobs().start(b.job.job().id(), Firing.direct());
        time.advance(300);
        peer.close();
        time.advance(300);
        assertThat(call).isCompletedWithValueMatching(Optional::isPresent);
        assertThat(a.fire(Firing.direct())).as("a call behind a run").isFalse();
    }

    @Test
    void aHolderThatDiesJustAfterThePreviousRunDoesNotCostTheTick() {
        Run previous = a.job.start(a.cron()).orElseThrow();
        time.advance(1);
        b.wire.decide(step -> {
            if (step.equals("acquire")) {
                b.wire.mend();
                TestJob.finish(previous, null);
                a.dieAt("writeRecord");
                a.fire(a.cron());
            }
            return Fate.DELIVERED;
        });
        assertThat(b.fire(b.cron())).isFalse();
        time.advance(OneJobInstance.TTL + 1_100);
        assertThat(b.ran).hasSize(1);
    }

    @Test
    void aSecondFiringOfOneTickDoesNotEndTheFirstOnesLook() {
        // Both read the record. Then one writes the tick and hears nothing, and the other fails to take the lock.
        a.wire.decide(outer -> {
            if (outer.equals("acquire")) {
                a.wire.decide(step -> step.equals("writeRecord") ? Fate.REPLY_LOST : Fate.DELIVERED);
                a.fire(a.cron());
                a.wire.cut();
                return Fate.REQUEST_LOST;
            }
            return Fate.DELIVERED;
        });
        a.fire(a.cron());
        a.wire.mend();
        time.advance(1_000);
        assertThat(a.ran).hasSize(1);
    }

    @Test
    void lookingAgainEndsOnceALockHasHadTimeToExpire() {
        Lease other = a.core.tryLock("job", OneJobInstance.TTL).orElseThrow();
        b.fire(b.cron());
        time.advance(10_000);
        other.close();
        time.advance(10_000);
        assertThat(b.ran).isEmpty();
        assertThat(time.isIdle()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"acquire, 1", "acquire, 2", "writeRecord, 1", "writeRecord, 2"})
    void aLostReplyDoesNotCostTheTick(String step, int times) {
        a.wire.next(times, step, Fate.REPLY_LOST);
        a.fire(a.cron());
        time.advance(1_000);

        assertThat(a.ran).hasSize(1);
        assertThat(record()).containsOnlyOnce("outcome=").contains("outcome=succeeded");
    }

    @Test
    void aHolderThatFreezesBeforeItsRunDoesNotStartItWithoutALease() {
        a.wire.decide(step -> {
            time.jump(step.equals("writeRecord") ? OneJobInstance.TTL : 0);
            return Fate.DELIVERED;
        });
        assertThat(a.fire(a.cron())).isFalse();
    }

    @Test
    void theLockIsKeptUntilTheOutcomeIsWritten() {
        Run run = a.job.start(a.cron()).orElseThrow();
        a.wire.decide(step -> step.equals("writeRecord") ? Fate.REQUEST_LOST : Fate.DELIVERED);
        TestJob.finish(run, new IllegalStateException());
        time.advance(3 * OneJobInstance.TTL);
        assertThat(b.core.tryLock("job", OneJobInstance.TTL)).isEmpty();

        a.wire.mend();
        time.advance(500);

        assertThat(record()).contains("outcome=failed");
        assertThat(b.core.tryLock("job", OneJobInstance.TTL)).isPresent();
    }

    @Test
    void aRetryEntersItsOwnTickUnlessANewerOneHasStarted() {
        Firing firing = a.cron();
        TestJob.finish(a.job.start(firing).orElseThrow(), new IllegalStateException());
        TestJob.finish(a.job.start(firing).orElseThrow(), new IllegalStateException());
        time.advance(1);
        assertThat(b.fire(b.cron())).isTrue();
        assertThat(a.job.start(firing)).isEmpty();
    }

    @Test
    void aSlowClockRepeatsNothing() {
        OneJobInstance slow = new OneJobInstance("slow", store, time.skewedBy(Duration.ofHours(-1)));
        for (int tick = 0; tick < 10; tick++) {
            assertThat(a.fire(a.cron())).isTrue();
            assertThat(slow.fire(slow.cron())).isFalse();
            time.advance(60_000);
        }
    }

    @Test
    void aClockThatWasAYearAheadSilencesTheJobForThreeFirings() {
        OneJobInstance fast = new OneJobInstance("fast", store, time.skewedBy(Duration.ofDays(365)));
        fast.fire(fast.cron());
        List<Boolean> ran = new ArrayList<>();
        for (int tick = 0; tick < 5; tick++) {
            ran.add(a.fire(a.cron()));
            assertThat(b.fire(b.cron())).isFalse();
            time.advance(60_000);
        }
        assertThat(ran).containsExactly(false, false, false, true, true);
    }

    @Test
    void theRecordKeepsTenRunsAndFieldsThatItDoesNotKnow() {
        store.writeRecord("job", null, "v=1 rev=7 colour=deep%20blue | id=1 by=new outcome=novel mood=fine", true)
                .join();
        TestJob.finish(
                Core.on(store, time, "a b|c")
                        .job("job", OneJobInstance.TTL)
                        .start(a.cron())
                        .orElseThrow(),
                null);
        assertThat(record().replaceAll("id=\\w\\w+", "id=*"))
                .isEqualTo(
                        "v=1 rev=9 colour=deep%20blue cron=2030-01-01T00:00:00Z success=2030-01-01T00:00:00Z ended=2030-01-01T00:00:00Z"
                                + " | id=* trigger=cron tick=2030-01-01T00:00:00Z by=a%20b%7Cc start=2030-01-01T00:00:00Z"
                                + " outcome=succeeded end=2030-01-01T00:00:00Z"
                                + " | id=1 by=new outcome=novel mood=fine");

        IntStream.range(0, 12).forEach(call -> a.fire(Firing.direct()));
        assertThat(record().split("\\|", -1)).hasSize(11);
    }

    @ParameterizedTest
    @ValueSource(strings = {"v=2 rev=1", "garbage", "", "v=1 rev=1 cron=yesterday", "v=1 rev=x"})
    void anUnreadableRecordStopsTheJobAndIsKept(String text) {
        store.writeRecord("job", null, text, true).join();
        assertThatIllegalStateException().isThrownBy(() -> a.fire(a.cron())).withMessageContaining("'job'");
        assertThat(record()).isEqualTo(text);
    }
}

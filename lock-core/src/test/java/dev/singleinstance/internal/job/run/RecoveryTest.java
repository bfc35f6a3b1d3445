package dev.singleinstance.internal.job.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.schedule.ActiveTrigger;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestJob;
import dev.singleinstance.testing.Wire;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Abandoned runs, reruns, catch-up and pause, on a manual clock. The job is due on the hour. */
@ExtendWith(OutputCaptureExtension.class)
class RecoveryTest {

    private static final long TTL = 30_000;
    private static final long HOUR = 3_600_000;

    private final ManualTime time = new ManualTime();
    private final MemoryStore store = new MemoryStore(time);
    private final List<Instant> started = new ArrayList<>();
    private final List<JobRunEvent> events = new ArrayList<>();
    private LockRequest request = LockRequest.exclusive("job");
    private int reruns;
    private Duration catchUpWithin = Duration.ZERO;

    /** Its runs go on until the test ends them. */
    private final class Peer {
        final Wire wire = new Wire();
        final Core core;
        final TestJob job;
        Run run;

        Peer(String name, String schedule) {
            core = Core.on(wire.to(store), time, name);
            core.jobs().registry().addListener(new JobListener() {
                @Override
                public void ended(RunDetails details) {
                    events.add(details.event());
                }
            });
            job = core.job(new JobSettings(request, true, reruns, catchUpWithin));
            core.jobs()
                    .registry()
                    .addTrigger(
                            job.job(),
                            new ActiveTrigger(
                                    Trigger.CRON,
                                    schedule,
                                    after -> Optional.of(
                                            after.truncatedTo(ChronoUnit.HOURS).plusSeconds(3600))),
                            firing -> time.offload(() -> fire(firing)));
            core.jobs().startRecovery();
            time.advance(0);
        }

        boolean fire(Firing firing) {
            Optional<Run> fresh = job.start(firing);
            fresh.ifPresent(present -> {
                run = present;
                firing.tick().ifPresent(started::add);
            });
            return fresh.isPresent();
        }

        boolean tick() {
            return fire(new Firing(Trigger.CRON, time.now().truncatedTo(ChronoUnit.HOURS)));
        }

        void die() {
            wire.cut();
        }
    }

    private Peer peer(String name) {
        return new Peer(name, "hourly");
    }

    private static Instant hour(int count) {
        return ManualTime.START.plusSeconds(3600L * count);
    }

    private List<JobRunEvent> events(Outcome outcome) {
        return events.stream().filter(event -> event.outcome() == outcome).toList();
    }

    @Test
    void aDeadHoldersRunIsReportedOnceWithinTwoTtlsAndNotRunAgain() {
        Peer a = peer("a");
        peer("b");
        peer("c");
        a.tick();
        time.advance(5 * TTL);
        assertThat(events).isEmpty();

        a.die();
        time.advance(2 * TTL + 400);

        assertThat(events(Outcome.ABANDONED)).singleElement().satisfies(event -> {
            assertThat(event.instance()).isEqualTo("a");
            assertThat(event.scheduledAt()).contains(hour(0));
        });
        time.advance(10 * TTL);
        assertThat(started).containsExactly(hour(0));
    }

    @Test
    void aPeerNeverTriesTheLockOfARunThatGoesOnOrHasJustEnded() {
        Peer a = peer("a");
        Peer b = peer("b");
        a.tick();
        time.advance(TTL + 400);
        assertThat(b.wire.steps()).contains("isBusy").doesNotContain("acquire");

        b.wire.decide(step -> {
            if (step.equals("isBusy")) {
                TestJob.finish(a.run, null);
            }
            return Wire.Fate.DELIVERED;
        });
        time.advance(TTL + 400);

        assertThat(events).extracting(JobRunEvent::outcome).containsExactly(Outcome.SUCCEEDED);
        assertThat(b.wire.steps()).doesNotContain("acquire");
    }

    @Test
    void onePeerRerunsTheTickAtMostAsOftenAsAllowed() {
        reruns = 2;
        List<Peer> peers = new ArrayList<>(
                Stream.of("a", "b", "c", "d", "e").map(this::peer).toList());
        peers.get(0).tick();
        for (int deaths = 1; deaths <= 3; deaths++) {
            Peer holder =
                    peers.stream().filter(peer -> peer.run != null).findFirst().orElseThrow();
            holder.die();
            peers.remove(holder);
            time.advance(4 * TTL);
            assertThat(started).hasSize(Math.min(deaths + 1, 3)).containsOnly(hour(0));
        }
    }

    @Test
    void aRerunThatWaitedForItsSchedulerDoesNotFollowAPeers() {
        reruns = 5;
        Peer a = peer("a");
        Peer b = peer("b");
        List<Firing> queued = new ArrayList<>();
        b.core.jobs()
                .registry()
                .addTrigger(
                        b.job.job(), new ActiveTrigger(Trigger.CRON, "hourly", after -> Optional.empty()), queued::add);
        a.tick();
        a.die();
        time.advance(8 * TTL);

        assertThat(b.fire(queued.get(0))).isTrue();
        TestJob.finish(b.run, null);

        assertThat(b.fire(queued.get(1))).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"threw", "hung", "evicted", "overtaken"})
    void someRunsAreNotRunAgain(String fate) {
        reruns = 1;
        request = request.withMaxHold(Duration.ofSeconds(40));
        Peer a = peer("a");
        Peer b = peer("b");
        a.tick();
        switch (fate) {
            case "threw" -> TestJob.finish(a.run, new IllegalStateException());
            case "hung" -> time.advance(40_000);
            case "evicted" -> {
                a.die();
                assertThat(b.core.jobs()
                                .forceRelease(
                                        "job",
                                        store.inspect("job")
                                                .join()
                                                .holders()
                                                .get(0)
                                                .digest()))
                        .isTrue();
            }
            default -> {
                a.die();
                time.jump(HOUR);
                assertThat(b.tick()).isTrue();
                TestJob.finish(b.run, null);
            }
        }
        time.advance(10 * TTL);
        assertThat(started).containsOnlyOnce(hour(0));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aForceReleasedRunIsLostEvenIfItEndsBeforeItsNextRenewal(boolean aPeerLooksFirst) {
        reruns = 1;
        Peer a = peer("a");
        Peer b = peer("b");
        a.tick();
        b.core.jobs()
                .forceRelease(
                        "job", store.inspect("job").join().holders().get(0).digest());
        if (aPeerLooksFirst) {
            peer("c");
            time.advance(1000);
        }
        assertThat(a.run.lease().isHeld()).isTrue();
        TestJob.finish(a.run, null);
        time.advance(10 * TTL);

        assertThat(events).map(JobRunEvent::outcome).containsExactly(JobRunEvent.Outcome.LOST);
        assertThat(store.readRecord("job").join().orElseThrow())
                .contains("outcome=lost")
                .doesNotContain("success=");
        assertThat(started).containsOnlyOnce(hour(0));
    }

    @Test
    void anOutcomeIsStillWrittenAfterAnOutageThatCostTheLease() {
        Peer a = peer("a");
        a.tick();
        a.wire.cut();
        TestJob.finish(a.run, new IllegalStateException());
        time.advance(3 * TTL + TTL / 2);

        a.wire.mend();
        time.advance(2 * TTL);

        assertThat(store.readRecord("job").join().orElseThrow()).contains("outcome=failed");
    }

    @ParameterizedTest
    @ValueSource(longs = {1_000, 10_000, 15_000})
    void aRerunDoesNotSwallowATickThatTheDeadHolderWasInTheWayOf(long diesBefore) {
        reruns = 1;
        Peer a = peer("a");
        Peer b = peer("b");
        a.tick();
        time.advance(HOUR - diesBefore);
        a.die();
        time.advance(diesBefore);
        b.tick();

        time.advance(3 * TTL);

        assertThat(started).endsWith(hour(1));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTickBehindADeadHolderRunsOnceWhoeverIsLeft(boolean everyInstanceRestarts) {
        reruns = 1;
        Peer x = peer("x");
        Peer y = peer("y");
        x.tick();
        time.advance(HOUR - 9_000);
        x.die();
        time.advance(9_000);
        assertThat(y.tick()).isFalse();
        time.advance(1_000);
        if (everyInstanceRestarts) {
            y.die();
        }
        time.advance(20_500);
        peer("x again");
        time.advance(3 * TTL);
        assertThat(started).containsExactly(hour(0), hour(1));
    }

    @Test
    void aRunThatWasCutOffIsRerunAlsoIfItsHolderGetsToSaySo() {
        reruns = 1;
        Peer a = peer("a");
        a.tick();
        a.wire.cut();
        time.advance(TTL - 2_000);
        a.wire.mend();
        TestJob.finish(a.run, null);
        assertThat(store.readRecord("job").join().orElseThrow()).contains("outcome=lost", "loss=expired");
        time.advance(1_000);
        assertThat(started).containsExactly(hour(0), hour(0));
    }

    @ParameterizedTest
    @ValueSource(strings = {"start", "end"})
    void whatTheStoreForgetsOfARunIsPutBackAndNotRunAgain(String forgotten) {
        reruns = 1;
        catchUpWithin = Duration.ofDays(1);
        Peer a = peer("a");
        time.jump(HOUR);
        String beforeStart = store.readRecord("job").join().orElseThrow();
        a.tick();
        String beforeEnd = store.readRecord("job").join().orElseThrow();
        TestJob.finish(a.run, null);

        store.writeRecord(
                        "job",
                        store.readRecord("job").join().orElseThrow(),
                        forgotten.equals("start") ? beforeStart : beforeEnd,
                        false)
                .join();
        assertThat(a.tick()).isFalse();
        time.advance(2 * TTL);
        a.die();
        peer("b");
        time.advance(2 * TTL);

        assertThat(started).containsExactly(hour(1));
        assertThat(store.readRecord("job").join().orElseThrow())
                .containsOnlyOnce("outcome=")
                .contains("outcome=succeeded");
    }

    @Test
    void aHolderThatOutlivesTheStoresDataHasItsTickRerun() {
        reruns = 1;
        Peer a = peer("a");
        a.tick();
        String running = store.readRecord("job").join().orElseThrow();
        store.writeRecord("job", running, "v=1 rev=9", false).join();
        store.evict("job", store.inspect("job").join().holders().get(0).digest())
                .join();
        // Long enough for a renewal, and too short for the next look at the record.
        time.advance(TTL / 2);
        TestJob.finish(a.run, null);
        time.advance(1_000);
        assertThat(started).containsExactly(hour(0), hour(0));
    }

    @Test
    void aRunWhoseRecordChangedMeanwhileStillRestartsAFixedDelay() {
        Peer a = peer("a");
        a.tick();
        a.job.setPaused(true);
        time.advance(1_000);
        TestJob.finish(a.run, null);
        assertThat(store.readRecord("job").join().orElseThrow()).contains("ended=" + time.now());
    }

    @Test
    void puttingARunBackKeepsAPeersNewerRun() {
        Peer a = peer("a");
        Peer b = peer("b");
        String forgetful = store.readRecord("job").join().orElseThrow();
        a.tick();
        TestJob.finish(a.run, null);
        store.writeRecord("job", store.readRecord("job").join().orElseThrow(), forgetful, false)
                .join();
        time.advance(1);
        b.fire(Firing.direct());
        time.advance(2 * TTL);
        TestJob.finish(b.run, new IllegalStateException());
        assertThat(store.readRecord("job").join().orElseThrow())
                .containsSubsequence("outcome=failed", "outcome=succeeded");
    }

    @Test
    void directCallsDoNotPushAnOwedRerunOutOfTheRecord() {
        reruns = 1;
        Peer a = peer("a");
        Peer b = peer("b");
        a.tick();
        b.job.setPaused(true);
        a.die();
        time.advance(3 * TTL);
        for (int call = 0; call < 12; call++) {
            TestJob.finish(b.job.start(Firing.direct()).orElseThrow(), null);
        }
        b.job.setPaused(false);
        time.advance(2 * TTL);
        assertThat(started).containsExactly(hour(0), hour(0));
    }

    @Test
    void aStaleDigestDoesNotMarkTheRunAsEvicted() {
        reruns = 1;
        Peer a = peer("a");
        Peer b = peer("b");
        a.tick();
        assertThat(b.core.jobs().forceRelease("job", "0123456789abcdef")).isFalse();
        a.die();
        time.advance(3 * TTL);
        assertThat(started).containsExactly(hour(0), hour(0));
    }

    @ParameterizedTest
    @CsvSource({"PT40M, true", "PT20M, false", "P365D, true"})
    void onlyTheNewestMissedTickRunsAndOnlyIfItIsYoungEnough(Duration within, boolean runs) {
        catchUpWithin = within;
        peer("a").die();
        time.jump(5 * HOUR + HOUR / 2);

        Peer b = peer("b");
        peer("c");
        Optional.ofNullable(b.run).ifPresent(run -> TestJob.finish(run, null));
        time.advance(10 * TTL);

        assertThat(started).isEqualTo(runs ? List.of(hour(5)) : List.of());
    }

    @ParameterizedTest
    @ValueSource(strings = {"deployed", "rescheduled", "resumed", "ended"})
    void noTickIsCaughtUpFromBeforeTheJobWas(String event) {
        catchUpWithin = Duration.ofDays(1);
        Peer a = event.equals("deployed") ? null : peer("a");
        switch (event) {
            case "rescheduled" -> a.die();
            case "resumed" -> a.job.setPaused(true);
            case "ended" -> a.tick();
            default -> {}
        }
        time.advance(HOUR + HOUR / 2);
        switch (event) {
            case "resumed" -> a.job.setPaused(false);
            case "ended" -> TestJob.finish(a.run, null);
            default -> {}
        }

        new Peer("b", event.equals("rescheduled") ? "changed" : "hourly");
        time.advance(3 * TTL);

        assertThat(started).doesNotContain(hour(1));
    }

    @Test
    void aTickIsCaughtUpAfterTheStoreWasDown() {
        catchUpWithin = Duration.ofHours(1);
        Peer a = peer("a");
        a.wire.cut();
        time.advance(HOUR);
        assertThat(a.tick()).isFalse();
        time.advance(HOUR / 2);

        a.wire.mend();
        time.advance(TTL + 400);

        assertThat(started).containsExactly(hour(1));
        assertThat(events(Outcome.STORE_FAILURE)).hasSize(1);
    }

    @Test
    void aPauseOutlivesRestartsAndStopsAllButDirectCalls() {
        reruns = 1;
        catchUpWithin = Duration.ofDays(1);
        Peer a = peer("a");
        a.tick();
        a.job.setPaused(true);
        a.die();
        time.jump(HOUR + HOUR / 2);

        Peer b = peer("b");
        time.advance(3 * TTL);

        assertThat(b.tick()).isFalse();
        assertThat(events(Outcome.SKIPPED_PAUSED)).hasSize(1);
        assertThat(started).containsExactly(hour(0));
        assertThat(b.fire(Firing.direct())).isTrue();
    }

    @Test
    void anIdleInstanceReadsTheRecordAtMostOncePerTtl() {
        Peer a = peer("a");
        a.wire.steps().clear();
        time.advance(10 * TTL);
        assertThat(a.wire.steps()).containsOnly("readRecord").hasSizeBetween(9, 10);
    }

    @Test
    void instancesThatDisagreeOnTheScheduleSaySoOnce(CapturedOutput output) {
        peer("a");
        peer("b");
        time.advance(2 * TTL);
        assertThat(output.getAll()).doesNotContain("disagree");

        new Peer("c", "hourly in Tokyo");
        time.advance(5 * TTL);

        assertThat(output.getAll().lines().filter(line -> line.contains("disagree")))
                .hasSize(2)
                .allMatch(line -> line.contains("Tokyo"));
    }
}

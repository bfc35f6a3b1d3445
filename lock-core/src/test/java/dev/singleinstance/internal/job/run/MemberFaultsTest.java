package dev.singleinstance.internal.job.run;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.singleinstance.CatchUp;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.record.RunRequest;
import dev.singleinstance.internal.job.rules.Diagnosis.Trouble;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.rules.KeyChange;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestJob;
import dev.singleinstance.testing.Wire;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Keys and shards under faults that are too narrow for the model to hit. */
class MemberFaultsTest {

    private static final Duration TTL = Duration.ofSeconds(4);

    private final ManualTime time = new ManualTime();
    private final MemoryStore store = new MemoryStore(time);
    private final List<Run> runs = new ArrayList<>();

    @Test
    void aOnceRunsThoughTheReplyToItsStartWasLost() {
        Peer peer = new Peer(time);
        JobId key = peer.job("keyed", 1, true).id().forKey("a");
        peer.schedule(key, JobSchedule.once(time.now().plusSeconds(1)));
        peer.wire.next(2, "writeMember", Wire.Fate.REPLY_LOST);
        time.advance(2000);

        assertThat(runs)
                .singleElement()
                .satisfies(run -> assertThat(run.firing().attempt()).isOne());
    }

    @Test
    void butNotIfItHasBeenUnscheduledMeanwhile() {
        Peer peer = new Peer(time);
        JobId key = peer.job("keyed", 1, true).id().forKey("a");
        peer.schedule(key, JobSchedule.once(time.now().plusSeconds(1)));
        peer.fallSilentAfterTheNextWrite();
        time.advance(3500);
        peer.wire.mend();
        assertThat(peer.jobs.keys().apply(new KeyChange(key, null)).join()).isTrue();
        time.advance(10_000);

        assertThat(runs).isEmpty();
        assertThat(store.readRecord(key.name()).join()).isEmpty();
    }

    @Test
    void aTickThatOvertakesARetryOnItsWayToTheLockStartsAtOnce() {
        Peer peer = new Peer(time);
        JobId key = peer.job("keyed", 1, true).id().forKey("a");
        peer.schedule(key, JobSchedule.every(TTL.plusMillis(200)));
        while (runs.isEmpty()) {
            time.advance(1);
        }
        Instant failed = runs.get(0).firing().tick().orElseThrow();
        finishAll(new IllegalStateException());
        peer.beforeCall = Duration.ofMillis(300);

        time.advance(TTL.toMillis() + 1000);

        assertThat(runs)
                .extracting(run -> run.firing().tick().orElseThrow())
                .containsExactly(failed.plus(TTL).plusMillis(200));
    }

    @Test
    void anInstanceWithoutShardsLeavesThemToAPeerWhoseWorkersAreBusy() {
        Peer busy = new Peer(time);
        Job sharded = busy.job("job", 2, false);
        new Peer(time).job("job", 1, false);
        busy.fillWorkers();
        busy.fire(sharded, time.now());
        time.advance(60_000);
        assertThat(runs).as("eight keys and one shard").hasSize(9);
        finishAll(null);
        time.advance(1000);
        assertThat(runs).hasSize(1).allMatch(run -> run.job().equals(sharded));
    }

    @Test
    void aTickThatWasUndoneAndOpenedAgainGetsItsShards() {
        Peer peer = new Peer(time);
        Job job = peer.job("job", 2, false);
        String before = store.readRecord("job").join().orElseThrow();
        peer.fillWorkers();
        Firing firing = peer.fire(job, time.now());
        time.advance(10);
        store.writeRecord("job", store.readRecord("job").join().orElseThrow(), before, false)
                .join();
        finishAll(null);
        time.advance(1000);
        assertThat(runs).isEmpty();

        var unused = peer.jobs.start(job.id(), firing).thenApply(TestJob::enter);
        time.advance(1000);

        assertThat(runs)
                .as("the shard that had not begun")
                .extracting(run -> run.id().shard())
                .containsExactly(1);
    }

    @Test
    void aShardIsRetriedThoughTheTickBeforeWasOpenedByAClockThatIsAhead() {
        Peer ahead = new Peer(time.skewedBy(Duration.ofMinutes(1)));
        Peer right = new Peer(time);
        Job job = right.job("job", 2, false);
        ahead.fire(ahead.job("job", 2, false), time.now());
        time.advance(1000);
        finishAll(null);
        time.advance(1000);

        right.fire(job, time.now());
        time.advance(1000);
        finishAll(new IllegalStateException());
        time.advance(120_000);
        assertThat(runs).extracting(run -> run.firing().attempt()).containsExactly(2, 2);
    }

    @Test
    void aKeyGoesOnIfAnErrorKeptItsRunFromTheMethod() {
        Peer peer = new Peer(time);
        Job job = peer.job("keyed", 1, true);
        job.calledBy(
                firing -> peer.jobs.start(firing.member().orElseThrow(), firing).thenCompose(run -> {
                    run.ifPresent(runs::add);
                    return firing.result();
                }));
        peer.schedule(job.id().forKey("a"), JobSchedule.every(Duration.ofSeconds(1)));
        time.advance(15_000);
        assertThat(runs).singleElement().matches(run -> run.lease().isHeld());

        time.advance(40_000);

        assertThat(runs).hasSize(2);
        assertThat(peer.trouble(job)).isEmpty();
    }

    @Test
    void orIfOneCutItsEndShort() {
        AtomicBoolean outOfMemory = new AtomicBoolean();
        Peer peer = new Peer(time.skewedBy(() -> {
            if (outOfMemory.get()) {
                throw new OutOfMemoryError();
            }
            return Duration.ZERO;
        }));
        peer.schedule(peer.job("keyed", 1, true).id().forKey("a"), JobSchedule.every(Duration.ofSeconds(1)));
        time.advance(60_000);
        assertThat(runs).singleElement().matches(run -> run.lease().isHeld());

        outOfMemory.set(true);
        assertThatThrownBy(() -> TestJob.leave(runs.get(0), null).join()).isInstanceOf(OutOfMemoryError.class);
        outOfMemory.set(false);
        time.advance(30_000);

        assertThat(runs).hasSize(2);
    }

    @Test
    void aRunOfAllShardsKeepsItsLockWhileItsCallsWaitInAnExecutor() {
        Peer peer = new Peer(time);
        Job job = peer.job("job", 2, false);
        job.calledBy(queued -> new CompletableFuture<>());

        peer.jobs.startEveryShard(job.id(), Firing.byOperator(time.now(), RunRequest.UNCONDITIONAL));
        time.advance(60_000);

        assertThat(store.isBusy("job").join()).isTrue();
    }

    @Test
    void aHungKeyKeepsOneWorkerAndShowsAsTrouble() {
        Peer peer = new Peer(time);
        peer.request = request -> request.withMaxHold(Duration.ofSeconds(1));
        Job job = peer.job("keyed", 1, true);
        peer.schedule(job.id().forKey("hangs"), JobSchedule.every(Duration.ofSeconds(1)));

        time.advance(60_000);

        assertThat(runs).hasSize(1);
        assertThat(peer.trouble(job)).contains(Trouble.HUNG);
        finishAll(null);
        time.advance(500);
        assertThat(peer.trouble(job)).isEmpty();
        time.advance(3000);
        assertThat(runs).hasSize(1);
    }

    @Test
    void aKeyThatHangsWhereTheClockIsAheadGetsToAPeer() {
        Peer ahead = new Peer(time.skewedBy(Duration.ofSeconds(5)));
        ahead.request = request -> request.withMaxHold(Duration.ofSeconds(1));
        ahead.schedule(ahead.job("keyed", 1, true).id().forKey("hangs"), JobSchedule.every(Duration.ofSeconds(10)));
        time.advance(12_000);
        assertThat(runs).hasSize(1);

        new Peer(time).job("keyed", 1, true);
        time.advance(90_000);

        assertThat(runs).hasSize(2);
    }

    @Test
    void aRerunThatHangsHoldsUpNoOtherForLong() {
        Peer peer = new Peer(time);
        peer.reruns = 1;
        JobId job = peer.job("keyed", 1, true).id();
        for (String key : List.of("a", "b")) {
            store(
                    job.forKey(key),
                    "v=1 rev=1 since=2030-01-01T00:00:00Z cron=2030-01-01T00:00:00Z schedule=once%202030-01-01T00:00:00Z | id=r trigger=cron tick=2030-01-01T00:00:00Z outcome=abandoned");
        }

        time.advance(3 * TTL.toMillis());

        assertThat(runs).hasSize(2);
    }

    @Test
    void startsThatTheStoreKeepsFailingShareOneLoopOfGivingBack() {
        Peer peer = new Peer(time);
        peer.schedule(
                peer.job("keyed", 1, true).id().forKey("a"),
                JobSchedule.once(time.now().plusSeconds(1)));
        peer.wire.decide(step -> step.equals("writeMember") ? Wire.Fate.REQUEST_LOST : Wire.Fate.DELIVERED);
        time.advance(100_000);
        peer.wire.steps().clear();

        time.advance(10_000);

        assertThat(peer.wire.steps()).filteredOn("writeMember"::equals).hasSizeLessThan(120);
    }

    @Test
    void aJobRunsOneKeyHoweverBusyTheWorkersAre() {
        Peer peer = new Peer(time);
        peer.fillWorkers();
        JobId reminders = peer.job("reminder", 1, true).id();
        List.of("a", "b").forEach(key -> peer.schedule(reminders.forKey(key), JobSchedule.once(time.now())));

        time.advance(60_000);

        assertThat(runs).hasSize(9).last().extracting(Run::id).isEqualTo(reminders.forKey("a"));
    }

    @ParameterizedTest
    @CsvSource({"4, false, 1", "30, false, 1", "4, true, 4"})
    void anInstanceWithoutShardsFinishesAnOpenTickAndGoesOn(int period, boolean asksForItsShard, int calls) {
        SimulatedInstance old = new SimulatedInstance(time, Duration.ZERO, new Random(0));
        Peer sharded = new Peer(old);
        Job job = sharded.job("job", 4, false);
        Instant tick = time.now();
        sharded.fire(job, tick);
        old.crash();
        Peer plain = new Peer(time);
        plain.request = request -> request.withTtl(Duration.ofSeconds(Math.max(6, period)));
        Job whole = plain.job("job", 1, false);
        List<Instant> ticks = new ArrayList<>();

        for (int second = 1; second <= 200; second++) {
            if (second % period == 0) {
                plain.fire(whole, time.now());
            }
            time.advance(1000);
            runs.forEach(run -> ticks.add(run.firing().tick().orElseThrow()));
            runs.stream()
                    .filter(run -> asksForItsShard)
                    .forEach(run -> run.firing().shard());
            finishAll(null);
        }

        assertThat(ticks).filteredOn(tick::equals).hasSize(calls);
        assertThat(ticks.get(ticks.size() - 1)).isAfter(time.now().minusSeconds(period + 2));
    }

    @Test
    void aOnceRunsThoughTheStoreFellSilentRightAfterItsStart() {
        Peer peer = new Peer(time);
        peer.schedule(
                peer.job("keyed", 1, true).id().forKey("a"),
                JobSchedule.once(time.now().plusSeconds(1)));
        peer.fallSilentAfterTheNextWrite();
        new Peer(time.skewedBy(Duration.ofSeconds(-5))).job("keyed", 1, true);
        time.advance(60_000);
        assertThat(runs).isEmpty();

        peer.wire.mend();
        time.advance(3000);

        assertThat(runs).extracting(run -> run.firing().attempt()).containsExactly(1);
    }

    @Test
    void aKeyThatKillsItsInstanceUsesUpNoOtherKeysReruns() {
        Set<String> finished = new HashSet<>();
        for (int life = 0; life < 6; life++) {
            SimulatedInstance jvm = new SimulatedInstance(time, Duration.ZERO, new Random(0));
            Peer peer = new Peer(jvm);
            peer.reruns = 2;
            peer.method = run -> {
                boolean kills = run.id().member().equals("k3");
                jvm.schedule(
                        Duration.ofMillis(kills ? 50 : 500),
                        kills
                                ? jvm::crash
                                : () -> {
                                    finished.add(run.id().member());
                                    TestJob.finish(run, null);
                                });
            };
            Job job = peer.job("keyed", 1, true);
            IntStream.range(0, life == 0 ? 8 : 0)
                    .forEach(i -> peer.schedule(job.id().forKey("k" + i), JobSchedule.once(time.now())));
            time.advance(20_000);
            jvm.crash();
        }

        assertThat(finished).hasSize(7);
    }

    @Test
    void aKeyInAZoneThatThisInstanceLacksStaysDueForOthers() {
        JobId key = new Peer(time).job("keyed", 1, true).id().forKey("a");
        store(key, "v=1 rev=1 since=2030-01-01T00:00:00Z schedule=cron%200%200%20*%20*%20*%20*%20Mars/Olympus");

        time.advance(60_000);

        assertThat(store.takeDue("keyed", JobId.Kind.KEY, time.now().plusSeconds(2), 1, time.now())
                        .join()
                        .records())
                .containsOnlyKeys("a");
    }

    @Test
    void aDamagedKeyIsListedAsFailingUntilItIsUnscheduled() {
        Peer peer = new Peer(time);
        JobId key = peer.job("keyed", 1, true).id().forKey("a");
        store(key, "oops");
        time.advance(1000);
        assertThat(store.listKeys("keyed", true, "", 5).join()).containsExactly("a");

        assertThat(peer.jobs.keys().apply(new KeyChange(key, null)).join()).isTrue();

        assertThat(store.readRecord(key.name()).join()).isEmpty();
    }

    @Test
    void aDamagedShardShowsAsTrouble() {
        Peer peer = new Peer(time);
        Job job = peer.job("job", 2, false);
        store(job.id().forShard(1), "oops");

        peer.fire(job, time.now());
        time.advance(1000);

        assertThat(peer.trouble(job)).contains(Trouble.UNREADABLE);
    }

    @Test
    void aRecordThatRefusesEveryWriteIsGivenUp() {
        Peer peer = new Peer(time);
        JobId key = peer.job("keyed", 1, true).id().forKey("a");
        peer.schedule(key, JobSchedule.every(Duration.ofHours(1)));
        peer.wire.steps().clear();
        peer.wire.decide(step -> step.equals("deleteMember") ? Wire.Fate.DECLINED : Wire.Fate.DELIVERED);

        CompletableFuture<Boolean> unscheduled = peer.jobs.keys().apply(new KeyChange(key, null));
        time.advance(3000);

        assertThat(unscheduled).isCompletedExceptionally();
        assertThat(peer.wire.steps()).filteredOn("deleteMember"::equals).hasSizeLessThan(10);
    }

    @Test
    void aLongShardDoesNotMakeFreeWorkersReadAllShards() {
        Peer busy = new Peer(time);
        busy.fire(busy.job("job", 100, false), time.now());
        time.advance(100);
        Run slow = runs.remove(0);
        busy.method = run -> TestJob.finish(run, null);
        time.advance(20_000);
        Peer idle = new Peer(time);
        idle.job("job", 100, false);
        idle.wire.steps().clear();

        time.advance(10 * TTL.toMillis());

        assertThat(slow.lease().isHeld()).isTrue();
        assertThat(idle.wire.steps())
                .filteredOn("readRecord"::equals)
                .as("once per ttl")
                .hasSizeLessThan(1200);
    }

    private void store(JobId member, String text) {
        store.writeMember(member, null, text, new Listing(Optional.of(time.now()), true, false), false)
                .join();
    }

    private void finishAll(Throwable failure) {
        List<Run> going = List.copyOf(runs);
        runs.clear();
        going.forEach(run -> TestJob.finish(run, failure));
    }

    private final class Peer {

        private final Wire wire = new Wire();
        private final JobEngine jobs;
        private UnaryOperator<LockRequest> request = UnaryOperator.identity();
        private Consumer<Run> method = runs::add;
        private Duration beforeCall = Duration.ZERO;
        private int reruns;

        Peer(Timekeeper clock) {
            jobs = Core.on(wire.to(store), clock, "peer").jobs();
        }

        Job job(String name, int shards, boolean keyed) {
            Job job = jobs.registry()
                    .define(new JobSettings(
                            request.apply(LockRequest.exclusive(name).withTtl(TTL)),
                            true,
                            reruns,
                            Duration.ZERO,
                            CatchUp.NEWEST,
                            1,
                            TTL,
                            shards,
                            keyed,
                            0));
            job.calledBy(firing -> (beforeCall.isZero() ? completedFuture(true) : Futures.after(beforeCall, time))
                    .thenCompose(go ->
                            jobs.start(firing.member().orElseThrow(), firing).thenApply(TestJob::enter))
                    .thenCompose(run -> {
                        run.ifPresent(method);
                        return firing.result();
                    }));
            if (!keyed) {
                new TestJob(jobs, job).startingLateWith(firing -> {});
            }
            jobs.startRecovery();
            time.advance(500);
            return job;
        }

        void schedule(JobId key, JobSchedule schedule) {
            jobs.keys().apply(new KeyChange(key, schedule.toString())).join();
        }

        void fallSilentAfterTheNextWrite() {
            wire.decide(step -> {
                if (step.equals("writeMember")) {
                    wire.cut();
                    return Wire.Fate.SILENT;
                }
                return Wire.Fate.DELIVERED;
            });
        }

        void fillWorkers() {
            Job keyed = job("keyed", 1, true);
            IntStream.range(0, 8).forEach(i -> schedule(keyed.id().forKey("k" + i), JobSchedule.once(time.now())));
            time.advance(10);
        }

        Firing fire(Job job, Instant tick) {
            Firing firing = new Firing(Trigger.CRON, tick);
            var unused =
                    jobs.start(job.id(), firing).thenApply(TestJob::enter).thenAccept(run -> run.ifPresent(method));
            return firing;
        }

        Optional<Trouble> trouble(Job job) {
            return jobs.registry().statusOf(job.id()).trouble(false);
        }
    }
}

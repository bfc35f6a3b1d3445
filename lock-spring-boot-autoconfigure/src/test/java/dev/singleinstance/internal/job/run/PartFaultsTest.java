package dev.singleinstance.internal.job.run;

import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.run.Job;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.run.Run;
import dev.singleinstance.internal.job.schedule.Trigger;
import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.CatchUp;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestJob;
import dev.singleinstance.testing.Wire;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Keys and shards under faults that are too narrow for the model to hit. */
class PartFaultsTest {

    private static final Duration TTL = Duration.ofSeconds(4);

    private final ManualTime time = new ManualTime();
    private final MemoryStore store = new MemoryStore(time);
    private final List<Run> runs = new ArrayList<>();

    @Test
    void aOnceRunsThoughTheReplyToItsStartWasLost() {
        Peer peer = new Peer(time);
        Job key = peer.job("keyed", 1, true).forKey("a");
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
        Job key = peer.job("keyed", 1, true).forKey("a");
        peer.schedule(key, JobSchedule.once(time.now().plusSeconds(1)));
        peer.wire.next(2, "writeMember", Wire.Fate.REPLY_LOST);
        time.advance(1050);
        assertThat(peer.jobs.keys().unschedule(key).join()).isTrue();
        time.advance(10_000);

        assertThat(runs).isEmpty();
        assertThat(store.readRecord(key.name()).join()).isEmpty();
    }

    @Test
    void anInstanceWithoutShardsLeavesThemToAPeerWhoseWorkersAreBusy() {
        Peer busy = new Peer(time);
        Job sharded = busy.job("job", 2, false);
        new Peer(time).job("job", 1, false);
        busy.fillWorkers();
        busy.fire(sharded, time.now());
        time.advance(60_000);
        assertThat(runs).hasSize(8);

        finishAll(null);
        time.advance(1000);
        assertThat(runs).hasSize(2).allMatch(run -> run.job().whole().equals(sharded));
    }

    @Test
    void aClaimThatWasUndoneAndMadeAgainGetsItsShards() {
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

        var unused = peer.jobs.start(job, firing);
        time.advance(1000);
        assertThat(runs).hasSize(2);
    }

    @Test
    void aShardIsRetriedThoughTheTickBeforeWasClaimedByAClockThatIsAhead() {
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

    private void finishAll(Throwable failure) {
        List<Run> going = List.copyOf(runs);
        runs.clear();
        going.forEach(run -> TestJob.finish(run, failure));
    }

    private final class Peer {

        private final Wire wire = new Wire();
        private final JobEngine jobs;

        Peer(Timekeeper clock) {
            jobs = Core.on(wire.to(store), clock, "peer").jobs();
        }

        Job job(String name, int shards, boolean keyed) {
            Job job = jobs.registry()
                    .define(new JobSettings(
                            LockRequest.exclusive(name).withTtl(TTL),
                            true,
                            0,
                            Duration.ZERO,
                            CatchUp.NEWEST,
                            1,
                            TTL,
                            shards,
                            keyed));
            job.calledBy(
                    firing -> jobs.start(firing.member().orElseThrow(), firing).thenCompose(run -> {
                        run.ifPresent(runs::add);
                        return firing.result();
                    }));
            if (!keyed) {
                new TestJob(jobs, job).startingLateWith(firing -> {});
            }
            jobs.startRecovery();
            time.advance(500);
            return job;
        }

        void schedule(Job key, JobSchedule schedule) {
            jobs.keys().schedule(key, schedule.toString()).join();
        }

        void fillWorkers() {
            Job keyed = job("keyed", 1, true);
            IntStream.range(0, 8).forEach(i -> schedule(keyed.forKey("k" + i), JobSchedule.once(time.now())));
            time.advance(10);
        }

        Firing fire(Job job, Instant tick) {
            Firing firing = new Firing(Trigger.CRON, tick);
            var unused = jobs.start(job, firing);
            return firing;
        }
    }
}

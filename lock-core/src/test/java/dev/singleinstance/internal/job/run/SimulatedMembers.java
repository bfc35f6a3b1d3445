package dev.singleinstance.internal.job.run;

import dev.singleinstance.CatchUp;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.rules.KeyChange;
import dev.singleinstance.internal.job.schedule.ActiveTrigger;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestJob;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Like {@link SimulatedFleet}, for a keyed job and a sharded one. Keys are scheduled and unscheduled while they run, and each
 * instance that starts has a shard count of its own.
 */
final class SimulatedMembers {

    private static final long PERIOD = 10_000;
    private static final List<String> KEYS = List.of("a", "b", "c");

    private final Random random;
    private final ManualTime world = new ManualTime();
    private final MemoryStore store = new MemoryStore(world);
    private final List<Peer> peers = new ArrayList<>();
    private final Instant lastTick = ManualTime.START.plusMillis(3 * PERIOD);
    private final Instant once;
    private final CatchUp catchUp;
    private final int maxConcurrent;
    private final MemberPromises promises = new MemberPromises(store);
    private boolean calm;

    SimulatedMembers(long seed) {
        random = new Random(new SplittableRandom(seed).nextLong());
        catchUp = random.nextInt(3) == 0 ? CatchUp.EVERY : CatchUp.NEWEST;
        maxConcurrent = random.nextInt(3) == 0 ? 2 : 0;
        once = ManualTime.START.plusMillis(random.nextInt(-5000, 30_000));
    }

    MemberPromises play() {
        for (int i = 0; i < 3; i++) {
            peers.add(new Peer(Duration.ofMillis(random.nextBoolean() ? 0 : random.nextInt(-2000, 2000))));
        }
        world.advance(1000);
        while (world.now().isBefore(lastTick.plusSeconds(6))) {
            world.advance(random.nextInt(random.nextBoolean() ? 300 : 3000));
            strike();
        }
        calm = true;
        // A freeze, a deploy and its downtime can follow each other.
        world.advance(20_000);
        if (peers.stream().anyMatch(peer -> peer.jvm.isCrashed())) {
            promises.broken.add("the model makes its last calls on an instance that is down");
        }
        peers.get(0).setPaused(false);
        peers.get(0).schedule("once", JobSchedule.once(once));
        peers.get(0).schedule("a", JobSchedule.every(Duration.ofMillis(PERIOD)));
        peers.get(1).unschedule("b");
        world.advance(100_000);
        promises.checkNothingIsOwed(catchUp, lastTick, world.now().minusMillis(2 * PERIOD));
        return promises;
    }

    private void strike() {
        Peer victim = peers.get(random.nextInt(3));
        Duration duration = Duration.ofMillis(random.nextInt(8000));
        String key = KEYS.get(random.nextInt(KEYS.size()));
        switch (random.nextInt(16)) {
            case 0, 1 -> victim.restartAfter(duration);
            case 2 -> victim.jvm.freeze(duration);
            case 3 -> victim.jvm.loseMessages(random.nextBoolean() ? 40 : 100, duration);
            case 4 -> peers.forEach(peer -> peer.restartAfter(duration));
            case 5 -> victim.setPaused(random.nextInt(3) == 0);
            case 6 ->
                victim.jvm.offload(() -> victim.call(
                        random.nextBoolean()
                                ? victim.sharded.id()
                                : victim.keyed.id().forKey(key),
                        Firing.direct()));
            case 7, 8, 9 ->
                victim.schedule(key, JobSchedule.every(Duration.ofMillis(PERIOD / (1 + random.nextInt(2)))));
            case 10 -> victim.unschedule(key);
            case 11 -> victim.deploy(duration);
            case 12, 13 -> victim.schedule("c", JobSchedule.once(world.now().plusMillis(random.nextInt(-1000, 3000))));
            default -> {}
        }
    }

    private Optional<Instant> tickAfter(Instant instant) {
        return Optional.of(Instant.ofEpochMilli((instant.toEpochMilli() / PERIOD + 1) * PERIOD))
                .filter(tick -> !tick.isAfter(lastTick));
    }

    /** Reruns and retries never run out, so whatever is not overtaken must succeed in the end. */
    private JobSettings settings(String name, int shards, boolean keyed) {
        return new JobSettings(
                LockRequest.exclusive(name).withTtl(Duration.ofSeconds(4)),
                true,
                100,
                catchUp == CatchUp.EVERY ? Duration.ofHours(1) : Duration.ZERO,
                catchUp,
                100,
                Duration.ofMillis(300),
                shards,
                keyed,
                maxConcurrent);
    }

    private final class Peer {

        private final Duration skew;
        private final SimulatedInstance jvm;
        private final JobEngine jobs;
        private final Job keyed;
        private final Job sharded;

        Peer(Duration skew) {
            this.skew = skew;
            jvm = new SimulatedInstance(world, skew, random);
            jobs = Core.on(jvm.connectTo(store, promises::storeChanged), jvm, "peer")
                    .jobs();
            keyed = jobs.registry().define(settings(MemberPromises.KEYED, 1, true));
            sharded = jobs.registry().define(settings(MemberPromises.SHARDED, 1 + random.nextInt(4), false));
            List.of(keyed, sharded)
                    .forEach(job -> job.calledBy(firing -> {
                        call(firing.member().orElseThrow(), firing);
                        return firing.result();
                    }));
            jobs.registry()
                    .addTrigger(
                            sharded,
                            new ActiveTrigger(Trigger.CRON, "cron", SimulatedMembers.this::tickAfter),
                            firing -> jvm.offload(() -> call(sharded.id(), firing)));
            jobs.startRecovery();
            schedule("once", JobSchedule.once(once));
            planNextTick();
        }

        void restartAfter(Duration downtime) {
            if (!jvm.isCrashed()) {
                jvm.crash();
                world.schedule(downtime, () -> peers.set(peers.indexOf(this), new Peer(skew)));
            }
        }

        void deploy(Duration downtime) {
            jvm.offload(() -> {
                jobs.refuseTicks();
                var unused = jobs.active.cutShort();
                jvm.schedule(Duration.ofSeconds(2), () -> restartAfter(downtime));
            });
        }

        void setPaused(boolean paused) {
            List.of(keyed, sharded).forEach(job -> act(() -> jobs.setPaused(job.id(), paused)));
        }

        void schedule(String key, JobSchedule schedule) {
            act(() -> jobs.keys().apply(new KeyChange(keyed.id().forKey(key), schedule.toString())));
        }

        void unschedule(String key) {
            act(() -> jobs.keys().apply(new KeyChange(keyed.id().forKey(key), null)));
        }

        private void act(Supplier<CompletableFuture<?>> action) {
            jvm.offload(() -> {
                var unused = action.get().whenComplete((done, failure) -> {
                    if (failure != null && !(Futures.cause(failure) instanceof LockStoreException)) {
                        promises.broken.add("a call threw " + failure);
                    }
                });
            });
        }

        private void planNextTick() {
            tickAfter(jvm.now())
                    .ifPresent(tick ->
                            jvm.schedule(Duration.between(jvm.now(), tick).plusMillis(random.nextInt(10)), () -> {
                                call(sharded.id(), new Firing(Trigger.CRON, tick));
                                planNextTick();
                            }));
        }

        private void call(JobId job, Firing firing) {
            act(() -> jobs.start(job, firing)
                    .thenApply(TestJob::enter)
                    .thenAccept(started -> started.ifPresent(run -> {
                        MemberPromises.Body body = promises.began(jvm, run);
                        jvm.schedule(
                                Duration.ofMillis(random.nextInt(calm || random.nextBoolean() ? 500 : 7000)), () -> {
                                    boolean fails = !calm && random.nextInt(4) == 0;
                                    promises.ended(body, fails);
                                    var unused = TestJob.leave(run, fails ? new IllegalStateException() : null);
                                });
                    })));
        }
    }
}

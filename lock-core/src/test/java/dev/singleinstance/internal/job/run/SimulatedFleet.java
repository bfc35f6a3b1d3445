package dev.singleinstance.internal.job.run;

import dev.singleinstance.CatchUp;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.schedule.ActiveTrigger;
import dev.singleinstance.internal.job.schedule.Trigger;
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

/**
 * Three instances of the real job core on one memory store and a manual clock. A cron makes a few ticks while faults
 * strike at random. Then the faults end, and the fleet gets time to do whatever it still owes.
 */
final class SimulatedFleet {
    private static final long PERIOD = 10_000;
    private static final long TTL = 4_000;

    private final Random random;
    private final ManualTime world = new ManualTime();
    private final MemoryStore store = new MemoryStore(world);
    private final List<Peer> peers = new ArrayList<>();
    private final JobSettings settings;
    private final Instant lastTick;
    private final Promises promises;

    SimulatedFleet(long seed) {
        random = new Random(new SplittableRandom(seed).nextLong());
        boolean catchesUp = random.nextInt(5) < 2;
        settings = new JobSettings(
                LockRequest.exclusive("job").withTtl(Duration.ofMillis(TTL)),
                true,
                random.nextInt(3),
                catchesUp ? Duration.ofHours(1) : Duration.ZERO,
                catchesUp && random.nextBoolean() ? CatchUp.EVERY : CatchUp.NEWEST,
                random.nextInt(2) * 2,
                Duration.ofSeconds(2),
                1,
                false,
                0);
        lastTick = ManualTime.START.plusMillis(PERIOD * (2 + random.nextInt(2)));
        promises = new Promises(world, store, settings);
    }

    Promises play() {
        for (int i = 0; i < 3; i++) {
            peers.add(new Peer(Duration.ofMillis(random.nextBoolean() ? 0 : random.nextInt(-2000, 2000))));
        }
        if (random.nextInt(3) == 0) {
            // Nothing follows the last tick that could make up for it, so it gets a dead holder and a deploy of its
            // own.
            Duration untilLastTick = Duration.between(world.now(), lastTick);
            world.schedule(
                    untilLastTick.minusMillis(random.nextInt(3000)),
                    () -> peers.stream().filter(peer -> peer.runs > 0).forEach(peer -> peer.restartAfter(5000)));
            world.schedule(
                    untilLastTick.plusMillis(1000 + random.nextInt(2000)),
                    () -> peers.forEach(peer -> peer.restartAfter(random.nextInt(8000))));
        }
        while (world.now().isBefore(lastTick.plusSeconds(6))) {
            world.advance(random.nextInt(random.nextBoolean() ? 300 : 5000));
            strike();
        }
        if (random.nextInt(3) == 0) {
            peers.forEach(peer -> peer.restartAfter(random.nextInt(20_000)));
        }
        world.advance(25_000);
        peers.get(0).setPaused(false);
        world.advance(settings.keepsBacklog() ? 200_000 : 75_000);
        promises.checkNothingIsOwed(lastTick);
        return promises;
    }

    private void strike() {
        // Most faults hit the holder, where they matter.
        Peer victim = peers.stream()
                .filter(peer -> peer.runs > 0 && random.nextBoolean())
                .findFirst()
                .orElse(peers.get(random.nextInt(3)));
        Duration duration = Duration.ofMillis(random.nextInt(8000));
        switch (random.nextInt(12)) {
            case 0, 1 -> victim.restartAfter(duration.toMillis());
            case 2 -> victim.jvm.freeze(duration);
            case 3 -> victim.jvm.loseMessages(40, duration);
            case 4 -> victim.jvm.loseMessages(100, duration);
            case 5 -> peers.forEach(peer -> peer.jvm.loseMessages(100, duration));
            case 6 -> victim.setPaused(random.nextInt(3) == 0);
            case 8 -> victim.deploy(duration.toMillis());
            case 7 -> victim.jvm.offload(() -> victim.fire(Firing.direct()));
            default -> {}
        }
    }

    private Optional<Instant> tickAfter(Instant instant) {
        return Optional.of(Instant.ofEpochMilli((instant.toEpochMilli() / PERIOD + 1) * PERIOD))
                .filter(tick -> !tick.isAfter(lastTick));
    }

    private final class Peer {
        private final Duration skew;
        private final SimulatedInstance jvm;
        private final JobEngine jobs;
        private final Job job;
        private int runs;

        Peer(Duration skew) {
            this.skew = skew;
            jvm = new SimulatedInstance(world, skew, random).listening();
            jobs = Core.on(jvm.connectTo(store, promises::storeChanged), jvm, "peer")
                    .jobs();
            job = jobs.registry().define(settings);
            jobs.registry()
                    .addTrigger(
                            job,
                            new ActiveTrigger(Trigger.CRON, "cron", SimulatedFleet.this::tickAfter),
                            firing -> jvm.schedule(lateness(), () -> fire(firing)));
            jobs.startRecovery();
            planNextTick();
        }

        void restartAfter(long millis) {
            if (!jvm.isCrashed()) {
                jvm.crash();
                runs = 0;
                promises.crashed(jvm);
                world.schedule(Duration.ofMillis(millis), () -> peers.set(peers.indexOf(this), new Peer(skew)));
            }
        }

        /** Its runs are stopped at once, and have two seconds to return. */
        void deploy(long millis) {
            jvm.offload(() -> {
                jobs.refuseTicks();
                jvm.troubleFromNowOn();
                var unused = jobs.active.cutShort();
                jvm.schedule(Duration.ofSeconds(2), () -> restartAfter(millis));
            });
        }

        void setPaused(boolean paused) {
            jvm.offload(() -> {
                var unused = jobs.setPaused(job.id(), paused);
            });
        }

        private void planNextTick() {
            tickAfter(jvm.now())
                    .ifPresent(tick ->
                            jvm.schedule(Duration.between(jvm.now(), tick).plus(lateness()), () -> {
                                promises.fired(jvm, tick);
                                fire(new Firing(Trigger.CRON, tick));
                                planNextTick();
                            }));
        }

        private Duration lateness() {
            return Duration.ofMillis(random.nextInt(random.nextInt(8) == 0 ? 3000 : 10));
        }

        private void fire(Firing firing) {
            var unused = jobs.start(job.id(), firing).thenApply(TestJob::enter).whenComplete((started, failure) -> {
                if (failure == null) {
                    started.ifPresent(run -> work(firing, run));
                } else if (!firing.isDirect()) {
                    promises.broken("a firing threw " + failure);
                }
            });
        }

        /** Half of the runs return as soon as they are told of a loss. */
        private void work(Firing firing, Run run) {
            runs++;
            Promises.Body body = promises.began(jvm, firing, run.lease());
            Runnable end = () -> {
                boolean fails = random.nextInt(4) == 0;
                if (promises.ends(body, fails)) {
                    runs--;
                    var unused = TestJob.leave(run, fails ? new IllegalStateException() : null);
                }
            };
            jvm.schedule(
                    Duration.ofMillis(random.nextInt(firing.isDirect() || random.nextInt(3) == 0 ? 500 : 14_000)), end);
            if (random.nextBoolean()) {
                run.lease().onLoss(reason -> end.run());
            }
        }
    }
}

package dev.singleinstance.internal.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.Wire.Fate;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/**
 * Random fleets on a manual clock. Clocks differ, triggers fire late, and before any store step of one instance the
 * others may fire, finish or let time pass.
 */
class JobPropertyTest {

    private static final int SEEDS = 400;
    private static final int INSTANCES = 3;

    @Test
    void noTickRunsTwiceAndNoRunsOverlapWhateverIsLost() {
        int runs = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            runs += new Simulation(seed, true).play().size();
        }
        assertThat(runs).isGreaterThan(SEEDS * 3);
    }

    @Test
    void aTickThatFiresWhileNoRunIsGoingStartsUnlessANewerOneDoes() {
        for (int seed = 0; seed < SEEDS; seed++) {
            Simulation simulation = new Simulation(seed, false);
            assertThat(simulation.play()).as("seed %d", seed).isNotEmpty();
        }
    }

    private static final class Simulation {

        private final int seed;
        private final boolean faulty;
        private final Random random;
        private final ManualTime time = new ManualTime();
        private final List<Member> members = new ArrayList<>();
        private final List<Timekeeper> clocks = new ArrayList<>();
        private final List<Set<Instant>> fired = new ArrayList<>();
        private final List<Run> going = new ArrayList<>();
        private final TreeSet<Instant> started = new TreeSet<>();
        private int depth;

        Simulation(int seed, boolean faulty) {
            this.seed = seed;
            this.faulty = faulty;
            random = new Random(seed);
            MemoryStore store = new MemoryStore(time);
            for (int i = 0; i < INSTANCES; i++) {
                clocks.add(time.skewedBy(Duration.ofMillis(random.nextInt(-2000, 2000))));
                members.add(new Member("m" + i, store, clocks.get(i)));
                members.get(i).wire.decide(this::beforeStep);
                fired.add(new HashSet<>());
            }
        }

        Set<Instant> play() {
            for (int event = 0; event < 150; event++) {
                act();
            }
            return started;
        }

        private Fate beforeStep(String step) {
            if (depth < 3 && !step.equals("renew") && random.nextInt(3) == 0) {
                depth++;
                act();
                depth--;
            }
            return faulty && random.nextInt(8) == 0
                    ? (random.nextBoolean() ? Fate.REPLY_LOST : Fate.REQUEST_LOST)
                    : Fate.DELIVERED;
        }

        private void act() {
            int choice = random.nextInt(20);
            if (choice < 9) {
                fireLate(random.nextInt(INSTANCES));
            } else if (choice < 15 && !going.isEmpty()) {
                going.remove(random.nextInt(going.size())).finish(null);
            } else if (choice == 19 && faulty) {
                time.jump(random.nextInt(4000));
            } else {
                time.advance(random.nextInt(depth == 0 ? 700 : 100));
            }
        }

        private void fireLate(int member) {
            Instant tick = clocks.get(member)
                    .now()
                    .minusMillis(random.nextInt(4) == 0 ? random.nextInt(3000) : 0)
                    .truncatedTo(ChronoUnit.SECONDS);
            if (!fired.get(member).add(tick)) {
                return;
            }
            boolean owed = !faulty && depth == 0 && going.isEmpty();
            start(member, new Firing(Trigger.CRON, tick, again -> start(member, again)));
            if (owed && going.isEmpty()) {
                assertThat(started.ceiling(tick))
                        .as("seed %d: a run for %s or later", seed, tick)
                        .isNotNull();
            }
        }

        private void start(int member, Firing firing) {
            members.get(member).job.start(firing).ifPresent(run -> {
                Instant tick = firing.tick().orElseThrow();
                assertThat(started.ceiling(tick))
                        .as("seed %d: an earlier run for %s or later", seed, tick)
                        .isNull();
                assertThat(going)
                        .as("seed %d: overlapping runs", seed)
                        .noneMatch(other -> other.lease().isHeld());
                started.add(tick);
                going.add(run);
            });
        }
    }
}

package dev.singleinstance.faults;

import dev.singleinstance.faults.Fault.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * Rounds of overlapping faults for five instances, decided by a seed. Bunching the faults leaves ticks between the
 * rounds that nothing excuses. Any two rounds in a row have every kind.
 */
final class Schedule {

    static final int INSTANCES = 5;

    /** Keeps a working connection, so that a cut-off holder has a successor. */
    private static final int SPARED = INSTANCES - 1;

    private final Random random;
    private int rounds;

    Schedule(long seed) {
        random = new Random(seed);
    }

    /** No two faults of a round work on the same process or the same proxy, where one would end the other. */
    List<Fault> nextRound() {
        boolean even = rounds++ % 2 == 0;
        List<Fault> faults = new ArrayList<>();

        List<Kind> network = shuffled(List.of(Kind.CUT, Kind.BLACKHOLE, Kind.DROP_REPLIES));
        faults.add(new Fault(network.remove(0), 0, Duration.ZERO, millis(3_000, 4_000)));
        network.add(Kind.DELAY);
        for (int victim : shuffled(List.of(1, 2, 3))) {
            faults.add(new Fault(network.remove(0), victim, millis(0, 1_500), millis(200, 2_500)));
        }
        faults.add(new Fault(Kind.BREAK_AT_REPLY, SPARED, millis(0, 3_000), Timing.PERIOD));

        // Every other round leaves the holder's process alone, so that it lives to be told.
        List<Integer> processes = shuffled(even ? List.of(1, 2, 3) : List.of(0, 1, 2, 3));
        faults.add(new Fault(even ? Kind.KILL : Kind.RESTART, processes.get(0), millis(0, 2_000), Duration.ZERO));
        faults.add(new Fault(Kind.FREEZE, processes.get(1), millis(0, 1_000), millis(500, 3_500)));

        // Half are over at once: an outage that ends every lease cannot make two overlap.
        Duration outage = random.nextBoolean() ? millis(0, 200) : millis(200, 2_500);
        faults.add(new Fault(even ? Kind.RESTART_STORE : Kind.FREEZE_STORE, 0, millis(0, 2_000), outage));
        return faults;
    }

    private Duration millis(int from, int to) {
        return Duration.ofMillis(from + random.nextInt(to - from));
    }

    private <T> List<T> shuffled(List<T> items) {
        List<T> copy = new ArrayList<>(items);
        Collections.shuffle(copy, random);
        return copy;
    }
}

package dev.singleinstance.benchmarks;

import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Doubled and missed ticks of a short job on three instances. A clock's skew is played as an offset in firing. */
final class Behaviour {

    private static final int TICKS = 20;
    private static final long PERIOD = 300;

    private enum Scenario {
        STEADY_SKEW,
        LATE_TRIGGERS,
        INSTANCES_LEAVE;

        /** In milliseconds after the tick, or negative if the instance has left. */
        long firesAt(int instance, int tick) {
            return switch (this) {
                case STEADY_SKEW -> instance * PERIOD / 3;
                case LATE_TRIGGERS -> instance == 2 && tick % 4 == 1 ? PERIOD * 19 / 20 : instance * 10L;
                // The fastest clock goes first, then the next.
                case INSTANCES_LEAVE -> instance < 2 && tick >= (instance + 1) * TICKS / 3 ? -1 : instance * PERIOD / 3;
            };
        }
    }

    private Behaviour() {}

    static void run(RedisServer server) throws Exception {
        Map<String, Supplier<Guard>> guards = new LinkedHashMap<>();
        guards.put("ours", () -> Guard.ours(server.port()));
        guards.put("ShedLock", () -> Guard.shedLock(server.port(), Duration.ZERO));
        guards.put("ShedLock, 90% hold", () -> Guard.shedLock(server.port(), Duration.ofMillis(PERIOD * 9 / 10)));
        for (var entrant : guards.entrySet()) {
            List<Guard> fleet = Stream.generate(entrant.getValue()).limit(3).toList();
            fleet.forEach(guard -> guard.fire("warm-up", Instant.now(), () -> {}));
            Map<Scenario, String> results = Collections.synchronizedMap(new EnumMap<>(Scenario.class));
            Threads.inParallel(
                    Scenario.values().length,
                    i -> results.put(Scenario.values()[i], play(Scenario.values()[i], fleet, entrant.getKey())));
            System.out.printf("%-19s of %d ticks: %s%n", entrant.getKey(), TICKS, results);
            fleet.forEach(Guard::close);
        }
    }

    private static String play(Scenario scenario, List<Guard> fleet, String entrant) throws Exception {
        Map<Integer, Integer> runs = new ConcurrentHashMap<>();
        Instant start = Instant.now().plusMillis(PERIOD);
        Threads.inParallel(fleet.size(), instance -> {
            for (int i = 0; i < TICKS && scenario.firesAt(instance, i) >= 0; i++) {
                int tick = i;
                Instant due = start.plusMillis(tick * PERIOD);
                Thread.sleep(Math.max(
                        0, Duration.between(Instant.now(), due).toMillis() + scenario.firesAt(instance, tick)));
                fleet.get(instance).fire(entrant + scenario, due, () -> runs.merge(tick, 1, Integer::sum));
            }
        });
        return runs.values().stream().filter(count -> count > 1).count() + " doubled, " + (TICKS - runs.size())
                + " missed";
    }
}

package dev.singleinstance.benchmarks;

import com.github.kagkarlsson.scheduler.task.schedule.CronSchedule;
import com.github.kagkarlsson.scheduler.task.schedule.Schedule;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.SqlServer;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** How fast one instance, and three, work off keys that are all due, beside db-scheduler with as many threads. */
final class DueAtOnce {

    private static final int ROUNDS = 20;
    private static final int PER_ROUND = Benchmarks.scaled(100_000 / ROUNDS);

    /** On two cores the JIT compiler needs this many runs. The second comparison finds the code compiled. */
    private static final int COLD = Benchmarks.scaled(80_000);

    private static final int WARM = Benchmarks.scaled(5_000);

    /** Longer than a key stays hidden from other workers once it has been taken. */
    private static final long LAST_CHANCE_MILLIS = 3000;

    private record Entrant(String name, Turnstile turnstile, List<Tenants> instances) {

        static Entrant of(String name, int keys, int size, Function<Turnstile, Tenants> start) {
            Turnstile turnstile = new Turnstile(keys);
            return new Entrant(
                    name,
                    turnstile,
                    Stream.generate(() -> start.apply(turnstile)).limit(size).toList());
        }
    }

    private DueAtOnce() {}

    static void onRedis(RedisServer server) throws Exception {
        run(SqlServer.Kind.POSTGRESQL, database -> Store.redis(server));
    }

    static void onSql(SqlServer.Kind kind) throws Exception {
        run(kind, database -> Store.sql(database.newDatabase()));
    }

    private static void run(SqlServer.Kind kind, Function<SqlServer, Store> stores) throws Exception {
        try (SqlServer database = SqlServer.start(kind)) {
            compare(1, COLD, database, stores.apply(database));
            compare(3, WARM, database, stores.apply(database));
        }
    }

    private static void compare(int size, int warmUp, SqlServer database, Store store) throws Exception {
        int keys = warmUp + ROUNDS * PER_ROUND;
        String url = DbSchedulerTenants.newDatabase(database);
        Schedule cron = new CronSchedule(Tenants.dailyAt(Instant.now()), ZoneOffset.UTC);
        Entrant ours = Entrant.of(
                "ours",
                keys,
                size,
                turnstile -> new OurTenants(
                        store,
                        turnstile,
                        "lock.key-prefix=fleet" + size + ":",
                        "lock.workers=" + DbSchedulerTenants.THREADS));
        Entrant peer =
                Entrant.of("db-scheduler", keys, size, turnstile -> new DbSchedulerTenants(url, turnstile, cron));
        List<Entrant> both = List.of(ours, peer);
        Map<Entrant, Samples> micros = Samples.interleaved(both, ROUNDS, (entrant, warmingUp) -> {
            if (warmingUp) {
                entrant.instances.get(0).addDue(0, keys);
            }
            return entrant.turnstile.admit(warmingUp ? warmUp : PER_ROUND);
        });
        both.forEach(entrant -> entrant.turnstile.open());
        Thread.sleep(LAST_CHANCE_MILLIS);
        for (Entrant entrant : both) {
            entrant.instances.forEach(Tenants::close);
            System.out.printf(
                    "%d x %-13s %,d keys at %,.0f runs/s; %s us per run; %d ran twice, %d missed%n",
                    size,
                    entrant.name,
                    ROUNDS * PER_ROUND,
                    1e6 / micros.get(entrant).mean(),
                    micros.get(entrant).spread(0),
                    entrant.turnstile.doubled(),
                    entrant.turnstile.missed());
        }
        System.out.printf(
                "%d x ours over it  %s%n",
                size, micros.get(peer).over(micros.get(ours)).spread(2));
    }
}

package dev.singleinstance.benchmarks;

import dev.singleinstance.benchmarks.JobsInstance.Kind;
import dev.singleinstance.testing.ChildProcess;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.SqlServer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A thousand jobs on one tick. Each library has two JVMs, and the libraries' ticks take turns. */
final class ManyJobs {

    private static final int JOBS = 1000;
    private static final Pattern RAN = Pattern.compile("(?m)^ran (\\d+) at (\\d+)$");

    /** @param second when in each period its tick is */
    private record Fleet(Kind kind, int second, int threads, String store) {}

    private ManyJobs() {}

    static void besideShedLock(RedisServer server) throws Exception {
        String port = Integer.toString(server.port());
        for (int threads : List.of(1, 8)) {
            // Each library must be done before the other's tick, which is also what tells a start's own tick.
            int period = threads == 1 ? 10 : 6;
            compare(
                    List.of(
                            new Fleet(Kind.OURS, 0, threads, port),
                            new Fleet(Kind.SHEDLOCK, period / 2, threads, port)),
                    period,
                    Benchmarks.scaled(15),
                    Benchmarks.scaled(15));
        }
    }

    /** JobRunr looks for due jobs only every five seconds, so the ticks are further apart. */
    static void besideSchedulers(RedisServer server) throws Exception {
        String port = Integer.toString(server.port());
        try (SqlServer postgres = SqlServer.start(SqlServer.Kind.POSTGRESQL)) {
            compare(
                    List.of(
                            new Fleet(Kind.OURS, 0, 8, port),
                            new Fleet(Kind.SHEDLOCK, 3, 8, port),
                            new Fleet(Kind.DB_SCHEDULER, 6, 8, DbSchedulerTenants.newDatabase(postgres)),
                            new Fleet(Kind.JOBRUNR, 15, 8, postgres.newDatabase())),
                    30,
                    Benchmarks.scaled(2),
                    Benchmarks.scaled(5));
        }
    }

    private static void compare(List<Fleet> fleets, int period, int warmUps, int rounds) throws Exception {
        try (GeneratedApp app = new GeneratedApp(JobsInstance.source(JOBS))) {
            Map<Fleet, List<ChildProcess>> jvms = new LinkedHashMap<>();
            for (int instance = 0; instance < 2; instance++) {
                for (Fleet fleet : fleets) {
                    jvms.computeIfAbsent(fleet, first -> new ArrayList<>())
                            .add(app.start(
                                    JobsInstance.class.getName(),
                                    fleet.kind().name(),
                                    Integer.toString(JOBS),
                                    fleet.second() + "/" + period + " * * * * *",
                                    Integer.toString(fleet.threads()),
                                    fleet.store()));
                }
                jvms.values().forEach(all -> all.forEach(jvm -> jvm.awaitOutput("ready")));
            }
            long first = System.currentTimeMillis() / 1000 / period + 1 + warmUps;
            Thread.sleep(((first + rounds) * period + 1) * 1000 - System.currentTimeMillis());
            Samples ours = null;
            for (Fleet fleet : fleets) {
                Samples late = report(fleet, jvms.get(fleet), period, first, rounds);
                System.out.println(
                        ours == null ? "" : "; ours over it " + ours.over(late).spread(2));
                ours = ours == null ? late : ours;
            }
        }
    }

    /** Each round's p99 of the time between a start and its nearest tick. JobRunr may start early. */
    private static Samples report(Fleet fleet, List<ChildProcess> jvms, int period, long first, int rounds) {
        Map<Long, Samples> lateness = new HashMap<>();
        Map<List<Long>, Integer> runs = new HashMap<>();
        jvms.stream().flatMap(jvm -> RAN.matcher(jvm.output()).results()).forEach(ran -> {
            long millis = Long.parseLong(ran.group(2)) - fleet.second() * 1000L;
            long round = Math.round(millis / 1000.0 / period);
            if (round >= first && round < first + rounds) {
                lateness.computeIfAbsent(round, none -> new Samples())
                        .add((double) Math.abs(millis - round * period * 1000));
                runs.merge(List.of(round, Long.valueOf(ran.group(1))), 1, Integer::sum);
            }
        });
        Samples late = new Samples();
        IntStream.range(0, rounds)
                .forEach(round -> late.add(lateness.get(first + round).percentile(0.99)));
        System.out.printf(
                "%-12s %d threads: p99 %s ms from the tick; ticks that did not run once: %d",
                fleet.kind(), fleet.threads(), late.spread(0), JOBS * rounds - Collections.frequency(runs.values(), 1));
        return late;
    }
}

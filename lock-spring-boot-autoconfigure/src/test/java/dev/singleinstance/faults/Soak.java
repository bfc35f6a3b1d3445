package dev.singleinstance.faults;

import dev.singleinstance.faults.Event.Kind;
import java.io.IOException;

/** What {@code scripts/soak} runs. Its arguments are a name for the folder of logs, the seed, and the script's options. */
final class Soak {

    private static final int RUNS = 10_000;
    private static final int FAULTS = 200;

    private static final int FAULTS_FOR_MEMBERS = 64;

    private Soak() {}

    public static void main(String[] args) throws Exception {
        long seed = Long.parseLong(args[1]);
        System.out.printf("Seed %d, logs in %s%n", seed, Harness.LOGS.resolve(args[0]));
        boolean held;
        try (Store store = store(args[2])) {
            held = args[3].isEmpty()
                    ? plainJobs(store, args[0], new Schedule(seed))
                    : keysAndShards(store, args[0], new Schedule(seed));
        }
        System.exit(held ? 0 : 1);
    }

    private static boolean keysAndShards(Store store, String name, Schedule schedule) throws Exception {
        // Three servers and five JVMs carry about 40 runs a second on two cores, and fewer while a JVM starts.
        boolean light = store instanceof EtcdMembers || store instanceof MongoMembers;
        History history;
        try (Harness harness =
                new Harness(store, light ? MemberJobs.workload(6, 1) : MemberJobs.workload(20, 3), name)) {
            MemberJobs.start(harness);
            play(schedule, harness, 0, FAULTS_FOR_MEMBERS);
            MemberJobs.settle(harness, Harness.LOGS.resolve(name));
            history = harness.finish();
        }
        MemberChecker members = new MemberChecker(history);
        System.out.print(Report.of(history) + members.report());
        return new Checker(history).violations().isEmpty()
                && members.violations().isEmpty();
    }

    private static boolean plainJobs(Store store, String name, Schedule schedule) throws Exception {
        // Three MongoDB servers and five JVMs cannot carry the whole load on two cores.
        boolean light = store instanceof MongoMembers;
        History history;
        try (Harness harness =
                new Harness(store, CronJobs.workload(light ? 2 : 10).andCounting(), name)) {
            harness.start(Schedule.INSTANCES);
            play(schedule, harness, light ? 0 : RUNS, light ? FAULTS_FOR_MEMBERS : FAULTS);
            history = harness.finish();
        }
        System.out.print(Report.of(history));
        FencedCounter.State counter = new FencedCounter(Harness.LOGS.resolve(name)).state();
        System.out.printf(
                "Fenced counter: %d after %d accepted writes; %d stale writes refused%n",
                counter.value(), counter.accepted(), counter.refused());
        boolean counted = counter.value() > 0 && counter.value() == counter.accepted();
        return new Checker(history).violations().isEmpty() && counted;
    }

    static Store store(String option) throws IOException {
        return switch (option) {
            case "--lose-data" -> SingleRedis.losingData();
            case "--cluster" -> new ClusterNodes();
            case "--etcd" -> new EtcdMembers(false);
            case "--etcd-freezing-leader" -> new EtcdMembers(true);
            case "--postgresql" -> SqlDatabase.postgres();
            case "--mongodb" -> new MongoMembers();
            case "--mysql" -> SqlDatabase.mySql();
            default -> SingleRedis.keepingData();
        };
    }

    private static void play(Schedule schedule, Harness harness, int leastRuns, int leastFaults) throws Exception {
        long runs;
        int faults;
        do {
            harness.play(schedule.nextRound());
            History history = harness.soFar();
            runs = history.select(Kind.STARTED).count();
            faults = history.faults().size();
            System.out.printf("%4d s: %d runs, %d faults%n", history.ticks().size(), runs, faults);
        } while (runs < leastRuns || faults < leastFaults);
    }
}

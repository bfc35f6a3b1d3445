package dev.singleinstance.benchmarks;

import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.SqlServer;
import org.springframework.util.function.ThrowingConsumer;

/** What {@code scripts/benchmark} runs, once for each part, so that none inherits another's heap and threads. */
public final class Benchmarks {

    private Benchmarks() {}

    /** A size or duration of one of the longer parts. {@code -Dscale=0.1} makes it a tenth, for a trial. */
    static int scaled(int full) {
        return (int) Math.ceil(full * Double.parseDouble(System.getProperty("scale", "1")));
    }

    public static void main(String[] args) throws Exception {
        // Some peers leave threads behind, which would keep the JVM up after a failure as after a success.
        Thread.currentThread().setUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            System.exit(1);
        });
        System.out.printf("%n== %s%n", args[0]);
        try (RedisServer server = RedisServer.start(ServerBuild.REDIS_8_8)) {
            switch (args[0]) {
                case "throughput" -> Throughput.run(server);
                case "contention" -> Contention.run(server);
                case "leases" -> ManyLeases.run(server);
                case "other-leases" -> ManyLeases.ofOtherKinds(server);
                case "waiters" -> AtRest.waiters(server);
                case "jobs" -> ManyJobs.besideShedLock(server);
                case "schedulers" -> ManyJobs.besideSchedulers(server);
                case "idle-jobs" -> AtRest.jobs(server);
                case "heap" -> AtRest.heap(server);
                case "scaling" -> Scaling.run(server);
                case "behaviour" -> Behaviour.run(server);
                case "stores" -> Stores.run(server);
                case "etcd" -> EtcdScale.run();
                case "tester" -> TestedYear.run();
                case "steps" -> Steps.run();
                case "startup" -> Startup.run(server);
                case "due" -> DueAtOnce.onRedis(server);
                case "idle" -> IdleKeys.run(server);
                case "steady" -> SteadyKeys.run(Store.redis(server));
                case "million" -> MillionKeys.run(server);
                case "shards" -> Shards.run(Store.redis(server));
                case "sql-throughput" -> onPostgres(Throughput::run);
                case "sql-contention" -> onPostgres(Contention::run);
                case "sql-due" -> DueAtOnce.onSql(SqlServer.Kind.POSTGRESQL);
                case "mysql-due" -> DueAtOnce.onSql(SqlServer.Kind.MYSQL);
                case "sql-growth" -> onPostgres(TableGrowth::run);
                case "mongodb-throughput" -> Throughput.onMongo();
                case "sql-leases" -> onPostgres(LongLeases::run);
                default -> throw new IllegalArgumentException("There is no part " + args[0]);
            }
        }
        System.exit(0);
    }

    private static void onPostgres(ThrowingConsumer<String> part) {
        try (SqlServer postgres = SqlServer.start(SqlServer.Kind.POSTGRESQL)) {
            part.accept(postgres.newDatabase());
        }
    }
}

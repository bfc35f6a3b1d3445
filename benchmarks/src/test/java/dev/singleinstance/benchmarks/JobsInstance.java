package dev.singleinstance.benchmarks;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import com.github.kagkarlsson.scheduler.task.schedule.Schedules;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.testing.ChildJvm;
import dev.singleinstance.testing.RedisServer;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.provider.redis.spring.RedisLockProvider;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import net.javacrumbs.shedlock.support.KeepAliveLockProvider;
import org.jobrunr.configuration.JobRunr;
import org.jobrunr.jobs.lambdas.JobRequest;
import org.jobrunr.jobs.lambdas.JobRequestHandler;
import org.jobrunr.scheduling.JobRequestScheduler;
import org.jobrunr.server.BackgroundJobServerConfiguration;
import org.jobrunr.storage.sql.common.SqlStorageProviderFactory;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.scheduling.annotation.EnableScheduling;

/** One JVM with many empty jobs on one cron. It prints when each ran. */
public final class JobsInstance {

    enum Kind {
        OURS,
        SHEDLOCK,
        DB_SCHEDULER,
        JOBRUNR
    }

    @EnableScheduling
    static class Scheduling {}

    @EnableSchedulerLock(defaultLockAtMostFor = "30s", defaultLockAtLeastFor = "3s")
    static class ShedLock {

        @Bean
        LockProvider lockProvider(RedisConnectionFactory redis) {
            return new KeepAliveLockProvider(
                    new RedisLockProvider.Builder(redis).safeUpdate(true).build(),
                    Executors.newSingleThreadScheduledExecutor());
        }
    }

    public static final class Request implements JobRequest, JobRequestHandler<Request> {

        private int job;

        @Override
        public Class<Request> getJobRequestHandler() {
            return Request.class;
        }

        @Override
        public void run(Request request) {
            ran(request.job);
        }
    }

    private record Start(int job, long millis) {}

    private static final int JOBS_PER_BEAN = 10;
    private static final Queue<Start> starts = new ConcurrentLinkedQueue<>();

    private JobsInstance() {}

    /** The source of the beans, once with our annotation and once with ShedLock's. */
    static String source(int jobs) {
        return "package app;" + beans(Kind.OURS, SingleInstance.class, jobs)
                + beans(Kind.SHEDLOCK, SchedulerLock.class, jobs);
    }

    private static String beans(Kind kind, Class<?> annotation, int jobs) {
        String method = """
                @org.springframework.scheduling.annotation.Scheduled(cron = "${cron}")
                @%1$s(name = "${prefix}%2$d")
                public void job%2$d() { dev.singleinstance.benchmarks.JobsInstance.ran(%2$d); }
                """;
        return IntStream.range(0, jobs)
                .mapToObj(job -> (job % JOBS_PER_BEAN == 0 ? "class " + kind + job + " {" : "")
                        + method.formatted(annotation.getName(), job)
                        + ((job + 1) % JOBS_PER_BEAN == 0 ? "}" : ""))
                .collect(Collectors.joining());
    }

    public static void ran(int job) {
        starts.add(new Start(job, System.currentTimeMillis()));
    }

    /** The kind, the number of jobs, their cron, the number of threads, and Redis's port or the database's URL. */
    public static void main(String[] args) throws Exception {
        try {
            run(args);
        } catch (RuntimeException e) {
            // Spring would leave this to the log, which is off.
            e.printStackTrace();
            System.exit(1);
        }
    }

    private static void run(String[] args) throws Exception {
        Kind kind = Kind.valueOf(args[0]);
        int jobs = Integer.parseInt(args[1]);
        int threads = Integer.parseInt(args[3]);
        switch (kind) {
            case OURS, SHEDLOCK -> startSpring(kind, jobs, args[2], threads, args[4]);
            case DB_SCHEDULER -> startDbScheduler(jobs, args[2], threads, SqlLibrary.pool(args[4], threads + 2));
            case JOBRUNR -> startJobRunr(jobs, args[2], threads, SqlLibrary.pool(args[4], threads + 2));
        }
        System.out.println("ready with " + heap());
        printStarts(jobs);
    }

    private static void startSpring(Kind kind, int jobs, String cron, int threads, String port) throws Exception {
        List<Class<?>> beans = new ArrayList<>(List.of(Scheduling.class, TaskSchedulingAutoConfiguration.class));
        beans.addAll(
                kind == Kind.OURS
                        ? List.of(ChildJvm.autoConfigurations())
                        : List.of(DataRedisAutoConfiguration.class, ShedLock.class));
        for (int job = 0; job < jobs; job += JOBS_PER_BEAN) {
            beans.add(Class.forName("app." + kind + job));
        }
        new SpringApplicationBuilder(beans.toArray(Class<?>[]::new))
                .properties(
                        "cron=" + cron,
                        "prefix=" + threads + "-threads-",
                        "spring.task.scheduling.pool.size=" + threads,
                        "lock.store=redis",
                        "spring.data.redis.host=" + RedisServer.HOST,
                        "spring.data.redis.port=" + port)
                .run();
    }

    private static void startDbScheduler(int jobs, String cron, int threads, DataSource database) {
        Scheduler.create(database)
                .startTasks(IntStream.range(0, jobs)
                        .mapToObj(job -> Tasks.recurring("job-" + job, Schedules.cron(cron))
                                .execute((instance, context) -> ran(job)))
                        .toList())
                .threads(threads)
                .pollUsingLockAndFetch(4.0, 20.0)
                .pollingInterval(Duration.ofMillis(250))
                .build()
                .start();
    }

    private static void startJobRunr(int jobs, String cron, int threads, DataSource database) {
        JobRequestScheduler scheduler = JobRunr.configure()
                .useStorageProvider(SqlStorageProviderFactory.using(database))
                .useBackgroundJobServer(BackgroundJobServerConfiguration.usingStandardBackgroundJobServerConfiguration()
                        // The shortest that it allows.
                        .andPollIntervalInSeconds(5)
                        .andWorkerCount(threads))
                .initialize()
                .getJobRequestScheduler();
        for (int job = 0; job < jobs; job++) {
            Request request = new Request();
            request.job = job;
            scheduler.scheduleRecurrently("job-" + job, cron, request);
        }
    }

    /** Prints only between ticks, so that it delays no start. */
    private static void printStarts(int jobs) throws InterruptedException {
        int printed = 0;
        for (int before = 0; ; before = starts.size()) {
            Thread.sleep(300);
            if (before == 0 || starts.size() > before) {
                continue;
            }
            StringBuilder lines = new StringBuilder();
            for (int i = 0; i < before; i++) {
                Start start = starts.remove();
                lines.append("ran %d at %d%n".formatted(start.job(), start.millis()));
            }
            System.out.print(lines);
            if (Boolean.getBoolean("heap") && printed < 10 * jobs && printed + before >= 10 * jobs) {

                System.out.println("ten runs each, with " + heap());
            }
            printed += before;
        }
    }

    private static String heap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1_000_000 + " MB of heap";
    }
}

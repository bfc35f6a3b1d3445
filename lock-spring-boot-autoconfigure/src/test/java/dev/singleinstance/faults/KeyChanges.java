package dev.singleinstance.faults;

import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.LockException;
import dev.singleinstance.faults.Event.Kind;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.annotation.Scheduled;

/** Schedules and unschedules the keys of {@link MemberJobs} while they run, and writes each call down. */
class KeyChanges implements ApplicationRunner {

    /** The changes end when a file of this name is beside the journals. */
    static final String STOP = "stop-changes";

    private final JobScheduler scheduler;
    private final Journal journal;
    private final List<String> steadyKeys;

    /** Only one JVM at a time changes each, so that the order of its calls is known. A new JVM inherits them. */
    private final List<String> ownKeys;

    private boolean quiet;

    KeyChanges(JobScheduler scheduler, Journal journal, Environment environment) {
        this.scheduler = scheduler;
        this.journal = journal;
        this.steadyKeys = MemberJobs.steadyKeys(environment.getRequiredProperty("harness.steady-keys", Integer.class));
        char place = environment.getRequiredProperty("lock.instance-id").charAt(0);
        this.ownKeys = IntStream.range(0, environment.getRequiredProperty("harness.racing-keys", Integer.class))
                .mapToObj(i -> place + "-" + i)
                .toList();
    }

    /** As an application does at each start-up. */
    @Override
    public void run(ApplicationArguments arguments) throws InterruptedException {
        for (String key : steadyKeys) {
            schedule(
                    MemberJobs.STEADY,
                    key,
                    key.hashCode() % 2 == 0
                            ? JobSchedule.every(Timing.PERIOD)
                            : JobSchedule.cron("* * * * * *", ZoneOffset.UTC));
        }
    }

    @Scheduled(fixedDelay = 200)
    void change() throws InterruptedException {
        if (quiet) {
            return;
        }
        if (Files.exists(journal.dir().resolve(STOP))) {
            for (String key : ownKeys) {
                unschedule(key);
            }
            quiet = true;
            journal.write(Kind.QUIET, System.nanoTime(), 0, "");
            return;
        }
        ThreadLocalRandom random = ThreadLocalRandom.current();
        String key = ownKeys.get(random.nextInt(ownKeys.size()));
        if (random.nextBoolean()) {
            schedule(MemberJobs.RACING, key, JobSchedule.every(Duration.ofMillis(random.nextBoolean() ? 100 : 250)));
        } else {
            unschedule(key);
        }
        // All instances schedule these, before, while and after they run.
        Instant at = Instant.now().truncatedTo(ChronoUnit.SECONDS).plusSeconds(random.nextInt(-5, 3));
        schedule(MemberJobs.ONCE, at.toString(), JobSchedule.once(at));
    }

    private void schedule(String job, String key, JobSchedule schedule) throws InterruptedException {
        note(Kind.SCHEDULING, job, key);
        insist(() -> scheduler.schedule(job, key, schedule));
        note(Kind.SCHEDULED, job, key);
    }

    private void unschedule(String key) throws InterruptedException {
        insist(() -> scheduler.unschedule(MemberJobs.RACING, key));
        note(Kind.UNSCHEDULED, MemberJobs.RACING, key);
    }

    private void note(Kind kind, String job, String key) {
        journal.write(kind, 0, job + "/" + key, Optional.of(Instant.now()), "");
    }

    /** A call that failed may or may not have taken effect, so only one that returns says how the key stands. */
    private static void insist(Runnable call) throws InterruptedException {
        while (true) {
            try {
                call.run();
                return;
            } catch (LockException e) {
                Thread.sleep(200);
            }
        }
    }
}

package dev.singleinstance.faults;

import static org.awaitility.Awaitility.await;

import dev.singleinstance.CatchUp;
import dev.singleinstance.JobKey;
import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionTimeoutException;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.scheduling.annotation.Scheduled;

/** Keyed and sharded jobs, whose runs now and then throw or outlast a ttl. {@link KeyChanges} schedules the keys. */
class MemberJobs {

    /** Its keys are due every second, and stay. */
    static final String STEADY = "steady";

    /** Its keys come, change and go while they run. */
    static final String RACING = "racing";

    static final String ONCE = "one-off";

    /** Sharded, and a newer tick overtakes a retry or rerun. */
    static final String SWEEP = "sweep";

    /** Sharded, and it owes every tick. */
    static final String LEDGER = "ledger";

    static final Duration LEDGER_PERIOD = Duration.ofSeconds(3);

    /** Each instance's setting, as in the middle of rolling deploys. */
    private static final List<Integer> SHARDS = List.of(4, 1, 3, 4, 6);

    /** So many that no tick uses up its attempts. */
    private static final int PLENTY = 100;

    @Autowired
    private Witness witness;

    @Autowired
    private LockContext lock;

    static List<String> steadyKeys(int count) {
        return IntStream.range(0, count).mapToObj(i -> "tenant-" + i).toList();
    }

    /** @param racingKeys how many each instance changes */
    static Workload workload(int steadyKeys, int racingKeys) {
        return CronJobs.workload(1)
                .and(new Workload(
                        List.of(MemberJobs.class, KeyChanges.class),
                        List.of("harness.steady-keys=" + steadyKeys, "harness.racing-keys=" + racingKeys),
                        steadyKeys(steadyKeys).stream()
                                .map(key -> STEADY + "/" + key)
                                .toList(),
                        List.of(),
                        List.of(STEADY, ONCE, SWEEP, LEDGER)));
    }

    static void start(Harness harness) {
        for (int shards : SHARDS) {
            harness.launch("lock.jobs.sweep.shards=" + shards, "lock.jobs.ledger.shards=" + shards);
        }
        harness.awaitUp();
    }

    /** Stops the changes of schedule, and gives the fleet time for what it still owes. */
    static void settle(Harness harness, Path dir) throws IOException {
        Files.createFile(dir.resolve(KeyChanges.STOP));
        harness.awaitHistory(
                "every instance is quiet",
                history -> history.select(Event.Kind.QUIET).count() == SHARDS.size());
        long quiet = System.nanoTime();
        try {
            // A key whose last run was cut off is cleared away only once that run's lock has expired.
            await().pollInterval(Duration.ofMillis(500))
                    .atMost(Duration.ofSeconds(40))
                    .until(
                            harness::soFar,
                            history -> history.calmTicks().stream()
                                                    .filter(tick -> tick.at() > quiet)
                                                    .count()
                                            >= Timing.RECOVERY.toSeconds()
                                    && new MemberChecker(history).isSettled());
        } catch (ConditionTimeoutException e) {
            System.out.println("The fleet has not settled. The report says what it still owes.");
        }
    }

    @SingleInstance(name = STEADY, reruns = 2, retries = 2, retryDelay = "100ms")
    void steady(@JobKey String key) {
        work(STEADY, key, 50);
    }

    @SingleInstance(name = RACING, reruns = 2, retries = 2, retryDelay = "100ms")
    void racing(@JobKey String key) {
        work(RACING, key, 100);
    }

    @SingleInstance(name = ONCE, reruns = PLENTY, retries = PLENTY, retryDelay = "100ms")
    void once(@JobKey String key) {
        work(ONCE, key, 500);
    }

    @Scheduled(cron = "* * * * * *")
    @SingleInstance(name = SWEEP, maxConcurrent = 4, reruns = 2, retries = 2, retryDelay = "100ms")
    void sweep() {
        work(SWEEP, lock.shard(), 300);
    }

    @Scheduled(cron = "*/3 * * * * *")
    @SingleInstance(
            name = LEDGER,
            reruns = PLENTY,
            retries = PLENTY,
            retryDelay = "100ms",
            catchUp = CatchUp.EVERY,
            catchUpWithin = "1h")
    void ledger() {
        work(LEDGER, lock.shard(), 300);
    }

    private void work(String job, Object key, int usualMillis) {
        witness.observeMember(job, key, check -> {
            ThreadLocalRandom random = ThreadLocalRandom.current();
            long millis = random.nextInt(50) == 0 ? Timing.TTL.toMillis() + 500 : random.nextInt(usualMillis);
            for (long left = millis; left > 0; left -= 50) {
                Thread.sleep(Math.min(left, 50));
                check.run();
            }
            if (random.nextInt(20) == 0) {
                throw new PlannedFailure();
            }
        });
    }

    /** Without a stack trace, which would only fill the logs. */
    private static final class PlannedFailure extends RuntimeException {
        PlannedFailure() {
            super("Failed on purpose", null, false, false);
        }
    }
}

package dev.singleinstance.internal.job.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.CatchUp;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.SystemTimekeeper;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.rules.KeyChange;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.ChildProcess;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.TestJob;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real JVM, whose heap is filled again and again while keys run. */
@Tag("slow")
class OutOfMemoryTest {

    private static final int KEYS = 20;

    static volatile Object hoard;

    @Test
    void allKeysRunAgainAfterwards(@TempDir Path dir) {
        ChildProcess jvm = ChildProcess.start(
                List.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx24m",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        OutOfMemoryTest.class.getName()),
                dir.resolve("log"));
        try {
            jvm.awaitOutput("The verdict: ");
            assertThat(jvm.output()).contains("The verdict: " + KEYS + " keys ran");
        } finally {
            jvm.kill();
        }
    }

    public static void main(String[] arguments) {
        Set<String> ran = ConcurrentHashMap.newKeySet();
        SystemTimekeeper time = new SystemTimekeeper();
        JobEngine jobs = Core.on(new MemoryStore(time), time, "a", Duration.ofMillis(200))
                .jobs();
        Job job = jobs.registry()
                .define(new JobSettings(
                        LockRequest.exclusive("job").withTtl(Duration.ofSeconds(1)),
                        true,
                        0,
                        Duration.ZERO,
                        CatchUp.NEWEST,
                        0,
                        Duration.ZERO,
                        1,
                        true,
                        0));
        job.calledBy(firing -> {
            JobId key = firing.member().orElseThrow();
            Futures.await(jobs.start(key, firing)).ifPresent(run -> {
                try {
                    run.enter();
                    ran.add(key.member());
                } finally {
                    TestJob.finish(run, null);
                }
            });
            return firing.result();
        });
        jobs.startRecovery();
        IntStream.range(0, KEYS)
                .forEach(key -> jobs.keys()
                        .apply(new KeyChange(job.id().forKey("k" + key), "every PT0.02S"))
                        .join());
        await().until(() -> ran.size() == KEYS);

        LockSupport.parkNanos(1);

        for (int i = 0; i < 12; i++) {
            try {
                fillTheHeap();
            } catch (OutOfMemoryError here) {
                // This thread must live to give the verdict.
            }
        }

        ran.clear();
        // Not Awaitility, which would give up if another thread still died of the full heap.
        long end = System.nanoTime() + 30_000_000_000L;
        while (ran.size() < KEYS && System.nanoTime() - end < 0) {
            LockSupport.parkNanos(50_000_000);
        }
        System.out.println("The verdict: " + ran.size() + " keys ran");
    }

    /** Keeps it full for a moment, so that other threads run out too. */
    private static void fillTheHeap() {
        Object[] chain = null;
        for (int size = 100_000; size > 0; ) {
            try {
                Object[] link = new Object[size];
                link[0] = chain;
                chain = link;
            } catch (OutOfMemoryError full) {
                size /= 10;
            }
        }
        hoard = chain;
        LockSupport.parkNanos(150_000_000);
        hoard = null;
    }
}

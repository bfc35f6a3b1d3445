package dev.singleinstance.members;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.JobKey;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.WithLock;
import dev.singleinstance.testing.ChildProcess;
import dev.singleinstance.testing.TestApp;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real JVM, in which a key's method runs out of memory and leaves the heap full for a while after it has thrown. */
class GreedyMethodTest {

    private static final int FILLS = 3;

    static class Greedy {
        static volatile Object[] hoard;
        static volatile boolean full;
        static volatile int calls;

        @SingleInstance(name = "greedy", ttl = "3s")
        @WithLock(name = "inner", ttl = "3s", maxWait = "1s")
        void run(@JobKey String key) {
            int call = calls + 1;
            calls = call;
            // The first call is a modest one, so that no class has to be loaded into a full heap.
            if (call > 1 && call <= 1 + FILLS) {
                fillTheHeap();
            }
        }

        private static void fillTheHeap() {
            for (int size = 100_000; ; ) {
                try {
                    Object[] link = new Object[size];
                    link[0] = hoard;
                    hoard = link;
                } catch (OutOfMemoryError noRoom) {
                    size /= 10;
                    if (size == 0) {
                        full = true;
                        throw noRoom;
                    }
                }
            }
        }
    }

    @Test
    void theKeyRunsAgain(@TempDir Path dir) {
        ChildProcess jvm = ChildProcess.start(
                List.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx64m",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        GreedyMethodTest.class.getName()),
                dir.resolve("log"));
        try {
            jvm.awaitOutput("The verdict: ");
            assertThat(jvm.output()).contains("The verdict: it went on");
        } finally {
            jvm.kill();
        }
    }

    public static void main(String[] arguments) {
        TestApp app = new TestApp().with("lock.command-timeout=200ms").start(Greedy.class);
        app.bean(JobScheduler.class).schedule("greedy", "a", JobSchedule.every(Duration.ofSeconds(1)));
        // Awaitility would need memory.
        long end = System.nanoTime() + Duration.ofSeconds(45).toNanos();
        while (Greedy.calls <= 1 + FILLS && System.nanoTime() - end < 0) {
            boolean wasFull = Greedy.full;
            LockSupport.parkNanos(300_000_000);
            if (wasFull) {
                Greedy.full = false;
                Greedy.hoard = null;
            }
        }
        System.out.println(
                "The verdict: " + (Greedy.calls > 1 + FILLS ? "it went on" : "stuck after call " + Greedy.calls));
    }
}

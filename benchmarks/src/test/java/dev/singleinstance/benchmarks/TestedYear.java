package dev.singleinstance.benchmarks;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.test.AutoConfigureJobTester;
import dev.singleinstance.test.JobTester;
import java.lang.reflect.Method;
import java.time.Duration;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.test.context.ContextConfiguration;
import org.springframework.test.context.TestContextManager;

/** How long a test takes to move its clock through a year of a daily job with an empty body. */
@AutoConfigureJobTester(start = "2030-01-01T00:00:00Z")
@ContextConfiguration(classes = TestedYear.Daily.class)
final class TestedYear {

    static class Daily {
        @Scheduled(cron = "0 0 2 * * *", zone = "UTC")
        @SingleInstance(name = "daily")
        void run() {}
    }

    @Autowired
    JobTester jobs;

    static void run() throws Exception {
        TestContextManager spring = new TestContextManager(TestedYear.class);
        Method method = TestedYear.class.getDeclaredMethod("run");
        TestedYear test = new TestedYear();
        spring.prepareTestInstance(test);
        for (int round = 1; round <= 3; round++) {
            spring.beforeTestMethod(test, method);
            long start = System.nanoTime();
            test.jobs.advance(Duration.ofDays(365));
            System.out.printf(
                    "Test %d in this JVM: %d runs in %d ms%n",
                    round, test.jobs.runs("daily").size(), (System.nanoTime() - start) / 1_000_000);
            spring.afterTestMethod(test, method, null);
        }
    }
}

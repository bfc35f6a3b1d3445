package dev.singleinstance.internal.aspect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.Lease;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.WithLock;
import dev.singleinstance.autoconfigure.JobAutoConfiguration;
import dev.singleinstance.autoconfigure.LockAutoConfiguration;
import java.io.File;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

/** Reactor, Kotlin and JPA are optional. Only a JVM that lacks them can show that. */
@Tag("slow")
class WithoutReactorTest {

    @EnableScheduling
    @ImportAutoConfiguration({AopAutoConfiguration.class, LockAutoConfiguration.class, JobAutoConfiguration.class})
    static class Application {
        private static final CompletableFuture<Boolean> fired = new CompletableFuture<>();

        @Scheduled(fixedRateString = "1h")
        @SingleInstance
        void job() {
            fired.complete(true);
        }

        @WithLock(name = "lock", maxWait = "10s")
        CompletableFuture<String> stage() {
            return CompletableFuture.completedFuture("The stage ran.");
        }

        public static void main(String[] arguments) {
            try (var context = SpringApplication.run(
                    Application.class, "--lock.store=memory", "--spring.main.web-application-type=none")) {
                Lease rival = context.getBean(LockManager.class)
                        .tryAcquire(LockRequest.exclusive("lock"))
                        .orElseThrow();
                CompletableFuture<String> waiting =
                        context.getBean(Application.class).stage();
                rival.close();
                System.out.println(waiting.join() + " The job ran: " + fired.join());
            }
        }
    }

    @Test
    void jobsAndStagesWork(@TempDir Path directory) throws Exception {
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !Path.of(entry)
                        .getFileName()
                        .toString()
                        .matches(".*(react|kotlin|lettuce|r2dbc|hibernate|spring-orm|jakarta.persistence).*\\.jar"))
                .collect(Collectors.joining(File.pathSeparator));
        Path log = directory.resolve("log");
        Process jvm = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-Xmx512m",
                        "-cp",
                        classPath,
                        Application.class.getName())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertThat(jvm.waitFor(1, TimeUnit.MINUTES)).isTrue();
            assertThat(log).content().contains("The stage ran. The job ran: true");
        } finally {
            jvm.destroyForcibly();
        }
    }
}

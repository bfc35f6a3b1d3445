package dev.singleinstance.benchmarks;

import static org.awaitility.Awaitility.await;

import dev.singleinstance.testing.ChildProcess;
import dev.singleinstance.testing.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.springframework.util.FileSystemUtils;

/** The start of a fresh JVM with a thousand beans of distinct classes, Redis and one other aspect, with and without us. */
final class Startup {

    private static final int BEANS = 1000;
    private static final String OURS = "dev.singleinstance.autoconfigure.LockAutoConfiguration";
    private static final String APPLICATION = """
            package app;
            @org.springframework.boot.autoconfigure.SpringBootApplication
            @org.springframework.scheduling.annotation.EnableScheduling
            public class App {
                public static void main(String[] args) {
                    org.springframework.boot.SpringApplication.run(App.class, args);
                    System.out.println("up after " + java.lang.management.ManagementFactory.getRuntimeMXBean().getUptime() + " ms");
                    Runtime.getRuntime().halt(0);
                }
            }
            @org.aspectj.lang.annotation.Aspect @org.springframework.stereotype.Component
            class Other {
                @org.aspectj.lang.annotation.Before("@annotation(app.Audited)") public void before() {}
            }
            @org.springframework.stereotype.Component
            class Billing {
                @org.springframework.scheduling.annotation.Scheduled(cron = "0 0 2 * * *")
                @dev.singleinstance.SingleInstance(name = "billing") @Audited void bill() {}
            }
            @java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME) @interface Audited {}
            """;

    private Startup() {}

    static void run(RedisServer server) throws Exception {
        Path dir = Files.createTempDirectory("startup-");
        try {
            // Without the peers, which bring auto-configurations of their own.
            String libraries = Stream.of(System.getProperty("java.class.path").split(java.io.File.pathSeparator, -1))
                    .filter(entry -> Stream.of("redisson", "integration", "shedlock", "grpc", "test-classes")
                            .noneMatch(entry::contains))
                    .collect(Collectors.joining(java.io.File.pathSeparator));
            compile(dir, libraries);
            var results = Samples.interleaved(
                    List.of("without", "with"),
                    3,
                    (mode, warmingUp) -> warmingUp ? 0 : start(dir, libraries, server, mode.equals("with")));
            results.forEach((mode, millis) -> System.out.printf("%-8s %s ms%n", mode, millis.spread(0)));
            System.out.printf(
                    "ratio    %.2f%n",
                    results.get("with").median() / results.get("without").median());
        } finally {
            FileSystemUtils.deleteRecursively(dir);
        }
    }

    private static void compile(Path dir, String libraries) throws IOException {
        String bean =
                "@org.springframework.stereotype.Component class Bean%d { public int a() { return 1; } public void b(String text) {} void c() {} }%n";
        Path source = Files.writeString(
                dir.resolve("App.java"),
                APPLICATION
                        + IntStream.range(0, BEANS).mapToObj(bean::formatted).collect(Collectors.joining()));
        if (ToolProvider.getSystemJavaCompiler()
                        .run(
                                null,
                                null,
                                null,
                                "-proc:none",
                                "-nowarn",
                                "-cp",
                                libraries,
                                "-d",
                                dir.toString(),
                                source.toString())
                != 0) {
            throw new IllegalStateException("The application does not compile");
        }
    }

    private static double start(Path dir, String libraries, RedisServer server, boolean withUs) {
        ChildProcess jvm = ChildProcess.start(
                List.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        dir + java.io.File.pathSeparator + libraries,
                        "app.App",
                        "--spring.data.redis.url=redis://" + RedisServer.HOST + ":" + server.port(),
                        "--spring.autoconfigure.exclude=" + (withUs ? "" : OURS)),
                dir.resolve("log"));
        jvm.awaitOutput("up after");
        await().until(() -> !jvm.isAlive());
        return Double.parseDouble(jvm.output().replaceAll("(?s).*up after (\\d+) ms.*", "$1"));
    }
}

package dev.singleinstance.benchmarks;

import static org.awaitility.Awaitility.await;

import dev.singleinstance.testing.ChildProcess;
import dev.singleinstance.testing.RedisServer;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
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
                    var context = org.springframework.boot.SpringApplication.run(App.class, args);
                    var jvm = java.lang.management.ManagementFactory.getRuntimeMXBean();
                    long up = jvm.getUptime();
                    context.getBean(org.springframework.data.redis.core.StringRedisTemplate.class).hasKey("any");
                    System.out.println("up after " + up + " ms, used after " + jvm.getUptime() + " ms");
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
            String libraries = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                    .filter(entry -> Stream.of("redisson", "integration", "shedlock", "grpc", "test-classes")
                            .noneMatch(entry::contains))
                    .collect(Collectors.joining(File.pathSeparator));
            compile(dir, libraries);
            Map<String, Samples> used = Map.of("without", new Samples(), "with", new Samples());
            var up = Samples.interleaved(List.of("without", "with"), 25, (mode, warmingUp) -> {
                String output = start(dir, libraries, server, mode.equals("with"));
                if (!warmingUp) {
                    used.get(mode).add(millis(output, "used"));
                }
                return millis(output, "up");
            });
            report("started", up);
            report("first Redis call", used);
        } finally {
            FileSystemUtils.deleteRecursively(dir);
        }
    }

    private static void report(String point, Map<String, Samples> millis) {
        System.out.printf(
                "%-16s without %s ms, with %s ms, ratio %s%n",
                point,
                millis.get("without").spread(0),
                millis.get("with").spread(0),
                millis.get("with").over(millis.get("without")).spread(2));
    }

    private static double millis(String output, String point) {
        return Double.parseDouble(output.replaceAll("(?s).*" + point + " after (\\d+) ms.*", "$1"));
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

    private static String start(Path dir, String libraries, RedisServer server, boolean withUs) {
        ChildProcess jvm = ChildProcess.start(
                List.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        dir + File.pathSeparator + libraries,
                        "app.App",
                        "--spring.data.redis.url=redis://" + RedisServer.HOST + ":" + server.port(),
                        "--spring.autoconfigure.exclude=" + (withUs ? "" : OURS)),
                dir.resolve("log"));
        jvm.awaitOutput("used after");
        await().until(() -> !jvm.isAlive());
        return jvm.output();
    }
}

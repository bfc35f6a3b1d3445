package dev.singleinstance.benchmarks;

import static org.awaitility.Awaitility.await;

import dev.singleinstance.testing.ChildProcess;
import dev.singleinstance.testing.RedisServer;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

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
        String bean =
                "@org.springframework.stereotype.Component class Bean%d { public int a() { return 1; } public void b(String text) {} void c() {} }%n";
        String beans = IntStream.range(0, BEANS).mapToObj(bean::formatted).collect(Collectors.joining());
        // Without the peers and the database, which bring auto-configurations of their own.
        try (GeneratedApp app = new GeneratedApp(
                APPLICATION + beans,
                "redisson",
                "integration",
                "shedlock",
                "grpc",
                "mongo",
                "spring-jdbc",
                "spring-boot-jdbc",
                "spring-boot-sql",
                "test-classes")) {
            Map<String, Samples> used = Map.of("without", new Samples(), "with", new Samples());
            var up = Samples.interleaved(List.of("without", "with"), Benchmarks.scaled(25), (mode, warmingUp) -> {
                String output = start(app, server, mode.equals("with"));
                if (!warmingUp) {
                    used.get(mode).add(millis(output, "used"));
                }
                return millis(output, "up");
            });
            report("started", up);
            report("first Redis call", used);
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

    private static String start(GeneratedApp app, RedisServer server, boolean withUs) {
        ChildProcess jvm = app.start(
                "app.App",
                "--lock.store=redis",
                "--spring.data.redis.url=redis://" + RedisServer.HOST + ":" + server.port(),
                "--spring.autoconfigure.exclude=" + (withUs ? "" : OURS));
        jvm.awaitOutput("used after");
        await().until(() -> !jvm.isAlive());
        return jvm.output();
    }
}

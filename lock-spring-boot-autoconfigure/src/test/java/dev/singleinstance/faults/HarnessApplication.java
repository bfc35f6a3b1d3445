package dev.singleinstance.faults;

import static org.awaitility.Awaitility.await;

import dev.singleinstance.LockContext;
import dev.singleinstance.LockException;
import dev.singleinstance.faults.Event.Kind;
import dev.singleinstance.testing.ChildJvm;
import io.lettuce.core.internal.HostAndPort;
import io.lettuce.core.resource.MappingSocketAddressResolver;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.awaitility.core.ConditionTimeoutException;
import org.springframework.boot.Banner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.data.redis.autoconfigure.ClientResourcesBuilderCustomizer;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.support.TaskUtils;

/** What runs in each JVM. Its arguments are the journals' folder, its name, the workload's classes, then properties. */
@EnableScheduling
final class HarnessApplication {

    static final String UP = "The instance is up";
    static final String CLOSED = "The instance has closed";

    public static void main(String[] args) throws IOException, ClassNotFoundException {
        // It would load validators and JSON mappers that no instance uses.
        System.setProperty("spring.backgroundpreinitializer.ignore", "true");
        Journal journal = new Journal(Path.of(args[0]), args[1]);
        SpringApplicationBuilder application = new SpringApplicationBuilder(
                        HarnessApplication.class, WallClock.class, OnSql.class)
                .sources(ChildJvm.autoConfigurations())
                .web(WebApplicationType.NONE)
                .initializers(context -> context.getBeanFactory().registerSingleton("journal", journal))
                .bannerMode(Banner.Mode.OFF);
        for (String bean : args[2].split(",", -1)) {
            application.sources(Class.forName(bean));
        }
        if (List.of(args).contains("--lock.store=mongodb")) {
            // By name, since only scripts/soak puts them on the class path.
            application.sources(
                    Class.forName("org.springframework.boot.mongodb.autoconfigure.MongoAutoConfiguration"),
                    Class.forName("org.springframework.boot.data.mongodb.autoconfigure.DataMongoAutoConfiguration"));
        }
        // It has to outlive the context, whose last releases can starve too.
        StallWatch stalls = new StallWatch(journal);
        SpringApplication.getShutdownHandlers().add(() -> {
            reportThreads(journal);
            stalls.close();
            System.out.println(CLOSED);
        });
        application.run(Arrays.copyOfRange(args, 3, args.length));
        System.out.println(UP);
    }

    @ConditionalOnProperty(name = "lock.store", havingValue = "jdbc")
    @ImportAutoConfiguration(DataSourceAutoConfiguration.class)
    static class OnSql {}

    @Bean
    Witness witness(Journal journal, LockContext lock) {
        return new Witness(journal, lock);
    }

    /** A Cluster tells its clients its nodes' own ports. Each {@code harness.proxy.<port>} leads to that node's proxy instead. */
    @Bean
    ClientResourcesBuilderCustomizer throughProxies(Environment environment) {
        return resources -> resources.socketAddressResolver(MappingSocketAddressResolver.create(
                (HostAndPort node) -> HostAndPort.of(
                        node.getHostText(),
                        environment.getProperty("harness.proxy." + node.getPort(), Integer.class, node.getPort()))));
    }

    /** More threads than jobs, so that no tick is missed for want of one. */
    @Bean
    ThreadPoolTaskScheduler taskScheduler(WallClock wall) {
        ThreadPoolTaskScheduler scheduler = new ThreadPoolTaskScheduler();
        scheduler.setPoolSize(100);
        scheduler.setClock(wall.clock());
        // In an outage a @WithLock method fails many times a second, and stack traces would keep the processor busy.
        scheduler.setErrorHandler(failure -> {
            if (failure instanceof LockException) {
                System.out.println(Instant.now() + " " + failure);
            } else {
                TaskUtils.LOG_AND_SUPPRESS_ERROR_HANDLER.handleError(failure);
            }
        });
        return scheduler;
    }

    private static void reportThreads(Journal journal) {
        List<String> left;
        try {
            // Less than a pool's idle time-out, which would hide a pool that was never shut down.
            left = await().pollInterval(Duration.ofMillis(10))
                    .atMost(Duration.ofSeconds(5))
                    .until(HarnessApplication::startersThreads, List::isEmpty);
        } catch (ConditionTimeoutException e) {
            left = startersThreads();
        }
        journal.write(Kind.CLOSED, System.nanoTime(), 0, String.join(",", left));
    }

    private static List<String> startersThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .filter(name -> name.startsWith("lock-"))
                .toList();
    }
}

package dev.singleinstance.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.autoconfigure.JobAutoConfiguration;
import dev.singleinstance.autoconfigure.LockAutoConfiguration;
import dev.singleinstance.testing.SqlServer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import javax.sql.DataSource;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.provider.jdbctemplate.JdbcTemplateLockProvider;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import org.junit.jupiter.api.Test;
import org.springframework.boot.Banner;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** The two deploys from ShedLock's JDBC provider, as {@code docs/guide/moving.md} describes them. */
class ShedLockJdbcMigrationTest {

    @EnableSchedulerLock(defaultLockAtMostFor = "1m")
    @ImportAutoConfiguration({AopAutoConfiguration.class, LockAutoConfiguration.class, JobAutoConfiguration.class})
    static class Application {
        @Bean
        LockProvider lockProvider(DataSource database) {
            return new JdbcTemplateLockProvider(database);
        }
    }

    static class Before implements Consumer<Runnable> {
        @Override
        @SchedulerLock(name = "billing")
        public void accept(Runnable work) {
            work.run();
        }
    }

    static class Between implements Consumer<Runnable> {
        @Override
        @SchedulerLock(name = "billing")
        @SingleInstance(name = "billing")
        public void accept(Runnable work) {
            work.run();
        }
    }

    static class After implements Consumer<Runnable> {
        @Override
        @SingleInstance(name = "billing")
        public void accept(Runnable work) {
            work.run();
        }
    }

    @Test
    void onlyAnInstanceWithBothAnnotationsExcludesTheOthers() {
        try (SqlServer server = SqlServer.start(SqlServer.Kind.POSTGRESQL)) {
            String url = server.newDatabase();
            SqlServer.execute(
                    url,
                    "CREATE TABLE shedlock (name VARCHAR(64) PRIMARY KEY, lock_until TIMESTAMP, locked_at TIMESTAMP, locked_by VARCHAR(255))");
            try (var before = start(url, Before.class);
                    var between = start(url, Between.class);
                    var after = start(url, After.class)) {
                assertThat(overlap(before, after)).isTrue();
                assertThat(overlap(before, between)).isFalse();
                assertThat(overlap(between, before)).isFalse();
                assertThat(overlap(between, after)).isFalse();
                assertThat(overlap(after, between)).isFalse();
            }
        }
    }

    /** On another thread, since both libraries let a thread into a lock that it holds. */
    private static boolean overlap(ApplicationContext holder, ApplicationContext rival) {
        List<String> ran = new CopyOnWriteArrayList<>();
        job(holder).accept(() -> {
            ran.add("holder");
            CompletableFuture.runAsync(() -> job(rival).accept(() -> ran.add("rival")))
                    .join();
        });
        assertThat(ran).startsWith("holder");
        return ran.contains("rival");
    }

    @SuppressWarnings("unchecked")
    private static Consumer<Runnable> job(ApplicationContext instance) {
        return instance.getBean(Consumer.class);
    }

    private static ConfigurableApplicationContext start(String url, Class<?> job) {
        return new SpringApplicationBuilder(Application.class, job)
                .bannerMode(Banner.Mode.OFF)
                .properties("lock.store=jdbc", "lock.jdbc.initialize-schema=always")
                .initializers(context ->
                        context.getBeanFactory().registerSingleton("database", new DriverManagerDataSource(url)))
                .run();
    }
}

package dev.singleinstance.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.JobKey;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.LockContext;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.SingleInstance;
import java.io.IOException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configuration.EnableWebSecurity;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;

/** The application behind the page. The tests start the jobs that have no schedule, and the daily one. */
@EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
@EnableScheduling
@Import({Shop.Work.class, Shop.Troubles.class, Shop.Csrf.class})
class Shop {

    static final String READY = "The shop is open";
    static final String MARKUP = "<img src=x onerror=alert(1)>/a&b#c+%";

    /** Twelve hours from the time of the test, so that none of the daily ticks comes during it. */
    private static final String DAILY = "0 0 ${shop.hour} * * *";

    public static void main(String[] arguments) {
        ConfigurableApplicationContext context = SpringApplication.run(Shop.class, arguments);
        if (context.getEnvironment().containsProperty("shop.first")) {
            JobScheduler scheduler = context.getBean(JobScheduler.class);
            JobSchedule yearly = JobSchedule.cron("0 0 6 29 2 *", ZoneId.of("Europe/Paris"));
            scheduler.schedule("tenant-report", MARKUP, yearly);
            for (int i = 10; i < 40; i++) {
                scheduler.schedule("tenant-report", "tenant-" + i, yearly);
            }
            scheduler.schedule("invoice", "acme", JobSchedule.every(Duration.ofMillis(400)));
            LockManager locks = context.getBean(LockManager.class);
            LockRequest stock = LockRequest.exclusive("stock/" + MARKUP);
            Stream.of(LockRequest.shared("ledger").withRange(100, Long.MAX_VALUE - 1), stock)
                    .forEach(request -> assertThat(locks.tryAcquire(request)).isPresent());
            new Thread(new FutureTask<>(() -> locks.tryAcquire(stock, Duration.ofMinutes(10)))).start();
        }
        System.out.println(READY);
    }

    static class Work {

        private final LockContext context;

        Work(LockContext context) {
            this.context = context;
        }

        @Scheduled(cron = "* * * * * *", zone = "UTC")
        @SingleInstance(name = "heartbeat")
        public void heartbeat() throws InterruptedException {
            Thread.sleep(ThreadLocalRandom.current().nextInt(40, 90));
        }

        @Scheduled(cron = DAILY, zone = "UTC")
        @SingleInstance(name = "billing")
        public void bill() {
            throw new IllegalStateException("No tariff for account 7", new IOException("tariffs.csv is empty"));
        }

        @Scheduled(cron = "*/2 * * * * *", zone = "UTC")
        @SingleInstance(name = "statements", shards = 3)
        public void statements() {
            if (context.shard() == 2) {
                throw new IllegalStateException("The printer is out of paper");
            }
        }

        @SingleInstance(name = "tenant-report")
        public void report(@JobKey String tenant) {
            throw new IllegalArgumentException(tenant);
        }

        @SingleInstance(name = MARKUP)
        public void markup() {
            throw new IllegalArgumentException("<b>" + MARKUP);
        }

        @SingleInstance(name = "export", ttl = "2s")
        public void export() throws InterruptedException {
            Thread.sleep(600_000);
        }

        @Scheduled(cron = "* * * * * *", zone = "UTC")
        @SingleInstance(name = "pulse")
        public void pulse() {}

        @SingleInstance(name = "mail")
        public void mail() {}

        @SingleInstance(name = "payout")
        public void payout() {}

        @SingleInstance(name = "zip-archive")
        public void archive() {
            throw new IllegalStateException("The disk is full. ".repeat(30));
        }
    }

    /** Those with a rate of 30 days have one tick, which fires at start-up. */
    static class Troubles {
        @Autowired
        private LockContext context;

        @Autowired
        private LockManager locks;

        @Scheduled(cron = "*/2 * * * * *", zone = "UTC")
        @SingleInstance(name = "overtaken", retries = 3, retryDelay = "20s")
        public void overtaken() {
            throw new IllegalStateException("Not today");
        }

        @Scheduled(fixedRateString = "30d")
        @SingleInstance(name = "recovered", shards = 3, retries = 1, retryDelay = "100ms")
        public void recovered() {
            if (context.shard() == 1 && context.attempt() == 1) {
                throw new IllegalStateException("Only at first");
            }
        }

        @Scheduled(fixedRateString = "30d")
        @SingleInstance(name = "audit", shards = 2, retries = 1, retryDelay = "1h")
        public void audit() {
            if (context.shard() == 0) {
                throw new IllegalStateException("The auditor is away");
            }
        }

        @Scheduled(fixedRateString = "30d")
        @SingleInstance(name = "import", shards = 2)
        public void importFiles() throws InterruptedException {
            context.progress(context.shard() + 1, 10);
            Thread.sleep(600_000);
        }

        /** Only its first run in the fleet fails, which keeps the lock. */
        @SingleInstance(name = "invoice")
        public void invoice(@JobKey String customer) {
            if (locks.tryAcquire(LockRequest.exclusive("first-invoice")).isPresent()) {
                throw new IllegalStateException("No address");
            }
        }
    }

    @ConditionalOnBooleanProperty("shop.first")
    @EnableWebSecurity
    static class Csrf {

        @Bean
        UserDetailsService nobody() {
            return new InMemoryUserDetailsManager();
        }

        @Bean
        SecurityFilterChain chain(HttpSecurity http) {
            return http.authorizeHttpRequests(requests -> requests.anyRequest().permitAll())
                    .build();
        }
    }
}

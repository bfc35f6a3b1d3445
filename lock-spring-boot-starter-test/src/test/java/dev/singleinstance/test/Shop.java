package dev.singleinstance.test;

import dev.singleinstance.CatchUp;
import dev.singleinstance.JobKey;
import dev.singleinstance.JobRunDetails;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.SingleInstance;
import jakarta.annotation.PostConstruct;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Primary;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.Scheduled;
import reactor.core.publisher.Mono;

/** The application under test. Each job notes its call, and then does what the test wants. */
@SpringBootConfiguration
@EnableAutoConfiguration
@EnableAsync
@Import(Shop.Jobs.class)
class Shop {

    static final String START = "2030-01-01T00:00:00Z";

    /** The time is that of the application's clock. */
    record Call(String job, Instant at, Thread thread) {}

    @Bean
    @Primary
    Clock clock() {
        return Clock.system(ZoneId.of("Asia/Tokyo"));
    }

    @Bean
    Script script(Clock clock) {
        return new Script(clock);
    }

    static final class Script {
        final List<Call> calls = new CopyOnWriteArrayList<>();
        final List<JobRunDetails> events = new CopyOnWriteArrayList<>();
        final Map<String, Runnable> bodies = new ConcurrentHashMap<>();
        private final Clock clock;

        Script(Clock clock) {
            this.clock = clock;
        }

        void clear() {
            calls.clear();
            events.clear();
            bodies.clear();
        }

        /** Counted from the start. */
        List<Duration> timesOf(String job) {
            return calls.stream()
                    .filter(call -> call.job().equals(job))
                    .map(call -> Duration.between(Instant.parse(START), call.at()))
                    .toList();
        }

        void play(String job) {
            calls.add(new Call(job, clock.instant(), Thread.currentThread()));
            bodies.getOrDefault(job, () -> {}).run();
        }

        @EventListener
        void on(JobRunDetails details) {
            events.add(details);
        }
    }

    static class Jobs {
        @Autowired
        Script script;

        @Autowired
        JobScheduler scheduler;

        @PostConstruct
        void scheduleAtStartUp() {
            scheduler.scheduleIfAbsent("report", "house", JobSchedule.every(Duration.ofDays(10)));
        }

        @Scheduled(cron = "0 0 2 * * *", zone = "UTC")
        @SingleInstance(name = "billing", retries = 2, catchUp = CatchUp.EVERY, catchUpWithin = "7d")
        void bill() {
            script.play("billing");
        }

        @Scheduled(cron = "0 0 3 * * *", zone = "UTC")
        @SingleInstance(name = "plain")
        void plain() {
            script.play("plain");
        }

        @Scheduled(cron = "0 0 4 * * *", zone = "UTC")
        @SingleInstance(name = "interest", shards = 3, maxConcurrent = 1, reruns = 1)
        void interest() {
            script.play("interest");
        }

        @Scheduled(fixedRateString = "12h")
        @SingleInstance(name = "rate")
        void rate() {
            script.play("rate");
        }

        @Scheduled(fixedDelayString = "10h", initialDelayString = "1h")
        @SingleInstance(name = "delay")
        void delay() {
            script.play("delay");
        }

        @SingleInstance(name = "report", reruns = 1)
        void report(@JobKey String key) {
            script.play(key);
        }

        @Async
        @Scheduled(cron = "0 0 5 * * *", zone = "UTC")
        @SingleInstance(name = "async")
        void async() {
            script.play("async");
        }

        @Scheduled(cron = "0 0 6 * * *", zone = "UTC")
        @SingleInstance(name = "reactive", retries = 1)
        Mono<Void> reactive() {
            return Mono.delay(Duration.ofMillis(2)).then(Mono.fromRunnable(() -> script.play("reactive")));
        }

        @Async
        @Scheduled(cron = "0 0 7 * * *", zone = "UTC")
        void unguarded() {
            script.play("unguarded");
        }
    }
}

package dev.singleinstance.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.fleet.History.Firing;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.scheduling.annotation.Scheduled;

/** Three JVMs with clocks 1.5 s apart, and jobs so short that the lock is long free when the next JVM fires. */
class OncePerTickTest {

    private static final Duration SKEW = Duration.ofMillis(1500);
    private static final Duration PERIOD = Duration.ofSeconds(1);
    private static final int WATCHED_TICKS = 8;

    private static List<Instance> instances;
    private static List<Instant> watchedTicks;
    private static History history;

    static class CronJobs {

        private final Journal journal;
        private final Duration clog;

        CronJobs(Journal journal, @Value("${clog:0s}") Duration clog) {
            this.journal = journal;
            this.clog = clog;
        }

        @Scheduled(cron = "* * * * * *")
        @SingleInstance(name = "punctual")
        void punctual() throws InterruptedException {
            journal.work("punctual", Duration.ofMillis(5));
        }

        @Scheduled(cron = "* * * * * *", scheduler = "oneThread")
        @SingleInstance(name = "late")
        void late() throws InterruptedException {
            journal.work("late", Duration.ofMillis(5));
        }

        @Scheduled(fixedDelay = 50, scheduler = "oneThread")
        void clogTheScheduler() throws InterruptedException {
            Thread.sleep(clog.toMillis());
        }
    }

    @BeforeAll
    static void runTheFleet() throws IOException {
        try (RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);
                Fleet fleet = new Fleet(CronJobs.class, redis.port())) {
            // Clogging the fastest clock makes its late firings race with the punctual ones of the next clock.
            instances = List.of(
                    fleet.launch("ahead", SKEW, "clog=2300ms"),
                    fleet.launch("exact"),
                    fleet.launch("behind", SKEW.negated(), "clog=2300ms"));
            instances.forEach(Instance::awaitUp);
            fleet.awaitHistory(
                    "every instance keeps pace with its trigger",
                    sofar -> instances.stream().allMatch(instance -> keepsPace(sofar.firings("punctual", instance))));

            Instant first = Instant.now().plus(SKEW).plus(PERIOD).truncatedTo(ChronoUnit.SECONDS);
            watchedTicks = IntStream.range(0, WATCHED_TICKS)
                    .mapToObj(first::plusSeconds)
                    .toList();
            Instant next = first.plusSeconds(WATCHED_TICKS);
            history = fleet.awaitHistory(
                    "every instance is past the watched ticks",
                    sofar -> instances.stream()
                            .allMatch(instance -> sofar.firings("punctual", instance).stream()
                                    .anyMatch(firing -> !firing.tick().isBefore(next))));
        }
    }

    @Test
    void noTickRunsTwiceThoughEveryInstanceFiresIt() {
        assertThat(instances)
                .allSatisfy(instance -> assertThat(history.firings("punctual", instance))
                        .extracting(Firing::tick)
                        .containsAnyElementsOf(watchedTicks));

        assertThat(history.ticks("punctual")).isNotEmpty().doesNotHaveDuplicates();
    }

    @Test
    void noTickIsMissedOnceAllAreUp() {
        assertThat(history.ticks("punctual")).containsAll(watchedTicks);
    }

    @Test
    void noTickRunsTwiceWhenTriggersFireMoreThanAPeriodLate() {
        List<Instant> firedLate = instances.stream()
                .flatMap(instance -> history.firings("late", instance).stream()
                        .filter(firing -> lateness(instance, firing).compareTo(PERIOD) > 0))
                .map(Firing::tick)
                .toList();
        assertThat(firedLate).hasSizeGreaterThanOrEqualTo(4);

        assertThat(history.ticks("late")).containsAnyElementsOf(firedLate).doesNotHaveDuplicates();
    }

    // Without this, a late firing could pass itself off as a newer tick, and no duplicate would show.
    @Test
    void aRunIsForTheTickThatItsSchedulerFired() {
        assertThat(history.runs("late")).isNotEmpty();
        for (Instance instance : instances) {
            List<Instant> fired =
                    history.firings("late", instance).stream().map(Firing::tick).toList();
            assertThat(history.runs("late"))
                    .filteredOn(run -> run.instance().equals(instance.name()))
                    .allSatisfy(run -> assertThat(fired).contains(run.tick().orElseThrow()));
        }
    }

    // A cold JVM's first firing can outlast the period, and Spring then leaves out the next tick. If that is the
    // fastest clock, it starts a newer tick before any peer fires the one left out, which is then rightly skipped.
    private static boolean keepsPace(List<Firing> firings) {
        List<Instant> ticks = firings.stream().map(Firing::tick).toList();
        return ticks.stream().anyMatch(tick -> ticks.contains(tick.plus(PERIOD)));
    }

    private static Duration lateness(Instance instance, Firing firing) {
        return Duration.between(firing.tick(), firing.at().plus(instance.skew()));
    }
}

package dev.singleinstance.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.fleet.History.Run;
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
import org.springframework.scheduling.annotation.Scheduled;

/** Three JVMs started one after another. Spring counts periods from each one's start, so they share no instant. */
class OncePerPeriodTest {

    private static final long PERIOD_MILLIS = 1000;
    private static final Duration PERIOD = Duration.ofMillis(PERIOD_MILLIS);
    private static final int WATCHED_PERIODS = 6;

    private static Instant allUp;
    private static List<Instant> watchedWindows;
    private static History history;

    static class PeriodicJobs {

        private final Journal journal;

        PeriodicJobs(Journal journal) {
            this.journal = journal;
        }

        @Scheduled(fixedRate = PERIOD_MILLIS)
        @SingleInstance(name = "rate")
        void rate() throws InterruptedException {
            journal.work("rate", Duration.ofMillis(5));
        }

        // Long enough to tell a delay counted from the end of a run from one counted from its start.
        @Scheduled(fixedDelay = PERIOD_MILLIS)
        @SingleInstance(name = "delay")
        void delay() throws InterruptedException {
            journal.work("delay", Duration.ofMillis(300));
        }
    }

    @BeforeAll
    static void runTheFleet() throws IOException {
        try (RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);
                Fleet fleet = new Fleet(PeriodicJobs.class, redis.port())) {
            for (String name : List.of("first", "second", "third")) {
                fleet.launch(name).awaitUp();
            }
            allUp = Instant.now();

            Instant first = allUp.plus(PERIOD).truncatedTo(ChronoUnit.SECONDS);
            watchedWindows = IntStream.range(0, WATCHED_PERIODS)
                    .mapToObj(first::plusSeconds)
                    .toList();
            Instant end = first.plusSeconds(WATCHED_PERIODS);
            history = fleet.awaitHistory(
                    "both jobs have run after the watched periods",
                    sofar -> sofar.ticks("rate").stream().anyMatch(window -> !window.isBefore(end))
                            && !sofar.runsSince("delay", end).isEmpty());
        }
    }

    @Test
    void fixedRateRunsOnceInEveryWindow() {
        assertThat(history.ticks("rate")).doesNotHaveDuplicates().containsAll(watchedWindows);
    }

    // Holds the count to the machine's clock, whatever the starter calls its windows.
    @Test
    void fixedRateRunsNoMoreOftenThanOneInstanceWould() {
        List<Run> runs = history.runsSince("rate", allUp);
        long periods =
                Duration.between(allUp, runs.get(runs.size() - 1).start()).dividedBy(PERIOD);

        // The span cuts a window at each end, and a firing from before it may start inside it.
        assertThat(runs).hasSizeLessThanOrEqualTo(Math.toIntExact(periods + 3));
    }

    @Test
    void fixedDelayWaitsTheDelayAfterARunAnywhere() {
        assertThat(gaps(history.runs("delay")))
                .isNotEmpty()
                .allSatisfy(gap -> assertThat(gap).isGreaterThanOrEqualTo(PERIOD));
    }

    @Test
    void fixedDelayWaitsAtMostTwoDelays() {
        assertThat(gaps(history.runsSince("delay", allUp)))
                .isNotEmpty()
                .allSatisfy(gap -> assertThat(gap).isLessThanOrEqualTo(PERIOD.multipliedBy(2)));
    }

    private static List<Duration> gaps(List<Run> runs) {
        return IntStream.range(1, runs.size())
                .mapToObj(i -> Duration.between(
                        runs.get(i - 1).end().orElseThrow(), runs.get(i).start()))
                .toList();
    }
}

package dev.singleinstance.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.SingleInstance;
import dev.singleinstance.fleet.History.Run;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.scheduling.annotation.Scheduled;

/** Three JVMs compete each second for a job that lasts three ttls, until its holder is killed in the middle of a run. */
class TakeoverTest {

    private static final Duration TTL = Duration.ofSeconds(1);
    private static final Duration PERIOD = Duration.ofSeconds(1);
    private static final Duration JOB_LENGTH = TTL.multipliedBy(3);

    private static Instant allUp;
    private static Run killedRun;
    private static Instant killedAt;
    private static History history;

    static class LongJob {

        private final Journal journal;

        LongJob(Journal journal) {
            this.journal = journal;
        }

        @Scheduled(cron = "* * * * * *")
        @SingleInstance(name = "slow")
        void slow() throws InterruptedException {
            journal.work("slow", JOB_LENGTH);
        }
    }

    @BeforeAll
    static void runTheFleet() throws IOException {
        try (RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);
                Fleet fleet = new Fleet(LongJob.class, redis.port())) {
            String ttl = "lock.ttl=" + TTL;
            List.of(fleet.launch("a", ttl), fleet.launch("b", ttl), fleet.launch("c", ttl))
                    .forEach(Instance::awaitUp);
            allUp = Instant.now();

            fleet.awaitHistory(
                    "two runs have ended", sofar -> endedSinceAllUp(sofar).size() >= 2);
            killedRun = runToKill(fleet.awaitHistory(
                            "a run is half done", sofar -> runToKill(sofar).isPresent()))
                    .orElseThrow();
            killedAt = Instant.now();
            fleet.instance(killedRun.instance()).process().kill();

            history = fleet.awaitHistory(
                    "a peer has taken over",
                    sofar -> !sofar.runsSince("slow", killedAt).isEmpty());
        }
    }

    @Test
    void aJobOfThreeTtlsKeepsItsLeaseToTheEnd() {
        assertThat(endedSinceAllUp(history))
                .hasSizeGreaterThanOrEqualTo(2)
                .allSatisfy(run -> assertThat(run.length()).isGreaterThanOrEqualTo(JOB_LENGTH));
    }

    @Test
    void runsNeverOverlap() {
        List<Run> runs = history.runs("slow");
        assertThat(runs).hasSizeGreaterThanOrEqualTo(4);

        for (int i = 1; i < runs.size(); i++) {
            Run previous = runs.get(i - 1);
            Instant end = previous.end().orElse(previous.equals(killedRun) ? killedAt : Instant.MAX);
            assertThat(runs.get(i).start()).as("the start after %s", previous).isAfter(end);
        }
    }

    @Test
    void aPeerRunsWithinTheTtlPlusOnePeriodOfTheKill() {
        assertThat(history.runs("slow")).as("the killed run never ended").contains(killedRun);

        Run successor = history.runsSince("slow", killedAt).get(0);
        assertThat(successor.instance()).isNotEqualTo(killedRun.instance());
        assertThat(Duration.between(killedAt, successor.start())).isLessThanOrEqualTo(TTL.plus(PERIOD));
    }

    private static List<Run> endedSinceAllUp(History sofar) {
        return sofar.runsSince("slow", allUp).stream()
                .filter(run -> run.end().isPresent())
                .toList();
    }

    // Half way through, the lease has been renewed, and the kill falls between two ticks. A kill right on a tick
    // makes the takeover tick fall due at the very bound, which leaves no time for the round trips that start a run.
    private static Optional<Run> runToKill(History sofar) {
        Instant startedBy = Instant.now().minus(JOB_LENGTH.dividedBy(2));
        return sofar.runsSince("slow", allUp).stream()
                .filter(run -> run.end().isEmpty() && run.start().isBefore(startedBy))
                .findFirst();
    }
}

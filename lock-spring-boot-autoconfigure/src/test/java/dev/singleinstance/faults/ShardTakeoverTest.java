package dev.singleinstance.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.CatchUp;
import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.faults.Run.Attempt;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.scheduling.annotation.Scheduled;

/** Three JVMs share a sharded job. One has its clock ahead and so claims every tick, and another is killed. */
class ShardTakeoverTest {

    /** As many as one instance has workers, so the one that is ahead could take them all. */
    private static final int SHARDS = 8;

    private static final Duration AHEAD = Duration.ofSeconds(3);

    /** No shard of a tick ends while a file of that tick's name is beside the journals. */
    static class Billing {

        @Autowired
        private Witness witness;

        @Autowired
        private LockContext lock;

        @Autowired
        private Journal journal;

        @Scheduled(cron = "*/2 * * * * *")
        @SingleInstance(name = "billing", shards = SHARDS, reruns = 1, catchUp = CatchUp.EVERY, catchUpWithin = "1h")
        void bill() {
            Path hold = journal.dir().resolve(lock.scheduledAt().orElseThrow().toString());
            witness.observeMember("billing", lock.shard(), check -> {
                while (Files.exists(hold)) {
                    Thread.sleep(20);
                    check.run();
                }
            });
        }
    }

    @Test
    void shardsSpreadAlthoughAClockIsAheadAndAKillRepeatsOnlyTheVictimsShards() throws IOException {
        Path dir = Harness.LOGS.resolve("shards");
        try (Store store = SingleRedis.keepingData();
                Harness harness = new Harness(store, Workload.of(Billing.class, Timing.PROPERTIES), "shards")) {
            String ahead = harness.launch("harness.skew=" + AHEAD).jvm();
            List<Instance> instances = harness.start(2);
            Instant tick = Instant.ofEpochSecond((Instant.now().plus(AHEAD).getEpochSecond() / 2 + 2) * 2);
            Path hold = Files.createFile(dir.resolve(tick.toString()));

            List<Run> first = runsOf(
                    tick,
                    harness.awaitHistory(
                            "all shards start", history -> runsOf(tick, history).size() >= SHARDS));
            assertThat(first).extracting(run -> run.attempt().shard()).doesNotHaveDuplicates();
            List<String> peers = first.stream()
                    .map(Run::jvm)
                    .filter(jvm -> !jvm.equals(ahead))
                    .toList();
            assertThat(peers)
                    .as("shards on the instances whose clocks are right")
                    .isNotEmpty()
                    .hasSizeLessThan(SHARDS);

            String victim = peers.get(0);
            harness.instance(victim).process().kill();
            Files.delete(hold);

            History history = harness.awaitHistory(
                    "the next tick starts",
                    sofar -> !runsOf(tick.plusSeconds(2), sofar).isEmpty());
            List<Run> all = runsOf(tick, history);
            assertThat(all.subList(SHARDS, all.size()))
                    .extracting(Run::attempt)
                    .containsExactlyInAnyOrderElementsOf(first.stream()
                            .filter(run -> run.jvm().equals(victim))
                            .map(run -> new Attempt(2, run.attempt().shard(), SHARDS))
                            .toList());
            assertThat(all).filteredOn(Run::finished).hasSize(SHARDS);
            assertThat(new Checker(history).violations()).isEmpty();
            for (Instance instance : instances) {
                assertThat(dir.resolve(instance.jvm() + ".log"))
                        .content()
                        .as("a tick that waited in the backlog is not missed")
                        .doesNotContain("' missed ");
            }
        }
    }

    private static List<Run> runsOf(Instant tick, History history) {
        return history.runs().stream()
                .filter(run -> run.tick().orElseThrow().equals(tick))
                .toList();
    }
}

package dev.singleinstance.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.SingleInstance;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.scheduling.annotation.Scheduled;

/** Kills holders in the fault harness, while their peers' claims on the rerun lose their replies. */
class RerunTest {

    private static final int JOBS = 3;

    /** One tick, which nothing overtakes. Each run lasts as long as its JVM. */
    static class LongJobs {

        private static final String PERIOD = "P3000D";

        @Autowired
        private Witness witness;

        @Scheduled(fixedRateString = PERIOD)
        @SingleInstance(reruns = 5)
        void first() {
            work();
        }

        @Scheduled(fixedRateString = PERIOD)
        @SingleInstance(reruns = 5)
        void second() {
            work();
        }

        @Scheduled(fixedRateString = PERIOD)
        @SingleInstance(reruns = 5)
        void third() {
            work();
        }

        private void work() {
            witness.observe(check -> {
                while (true) {
                    Thread.sleep(50);
                    check.run();
                }
            });
        }
    }

    @Test
    void eachKilledRunIsRunAgainOnceAndOnlyOnce() throws IOException {
        Workload workload = Workload.of(LongJobs.class, Timing.PROPERTIES);
        try (Store store = SingleRedis.keepingData();
                Harness harness = new Harness(store, workload, "reruns")) {
            List<Instance> instances = harness.start(4);
            Set<String> killed = new HashSet<>();
            Predicate<History> everyJobRuns =
                    history -> going(history, killed).map(Run::job).distinct().count() == JOBS;

            for (int round = 0; round < 2; round++) {
                String holder = going(harness.awaitHistory("every job runs", everyJobRuns), killed)
                        .findFirst()
                        .orElseThrow()
                        .jvm();
                instances.forEach(instance -> instance.proxy().dropNextReplyTo("rerun=", true));
                harness.instance(holder).process().kill();
                killed.add(holder);
            }
            harness.awaitHistory("every job runs", everyJobRuns);

            await().during(Timing.TTL.multipliedBy(2))
                    .untilAsserted(
                            () -> assertThat(going(harness.soFar(), killed)).hasSize(JOBS));
            History history = harness.soFar();
            assertThat(instances).anyMatch(instance -> instance.proxy().hasDropped());
            assertThat(history.runs()).hasSizeGreaterThanOrEqualTo(JOBS + killed.size());
            assertThat(history.runs().stream()
                            .map(run -> run.tick().orElseThrow())
                            .distinct())
                    .hasSize(1);
            assertThat(new Checker(history).safety.overlaps()).isEmpty();
        }
    }

    private static Stream<Run> going(History history, Set<String> killed) {
        return history.runs().stream()
                .filter(run -> !killed.contains(run.jvm()) && run.told().isEmpty());
    }
}

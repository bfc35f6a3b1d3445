package com.example.upgrade;

import static java.time.temporal.ChronoUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.example.upgrade.Fleet.Entry;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Work that one jar leaves in the store, and the other finishes: the retries of a plain job, a shard and a key, a backlog,
 * and keys that are not yet due. Each retry's first attempt has committed one of its two steps.
 *
 * @param name how the names of the jobs begin
 */
record UnfinishedWork(Fleet fleet, Database database, String name, Instance leaver) {

    private static final Map<String, String> LATER = Map.of(
            "leap day", "cron Europe/Paris 0 0 6 29 2 *",
            "Zoë/{50%}:key", "every PT87600H",
            "one day", "once 2100-01-01T00:00:00.123Z");

    /** Returns once it is all in the store. */
    UnfinishedWork leave() {
        leaver.schedule(name + "-key", LATER);
        leaver.schedule(name + "-key", Map.of("acme", "once " + Instant.now().truncatedTo(SECONDS)));
        Fleet.await("the failures in the history of " + leaver.name()).untilAsserted(() -> showsTheFailures(leaver));
        Fleet.await("a backlog")
                .until(() -> leaver.job(name + "-backlog").get("backlogSize").asInt() >= 2);
        return this;
    }

    void finishOn(Instance finisher) throws IOException {
        assertThat(leaver.process().isAlive()).isFalse();
        showsTheFailures(finisher);
        assertThat(finisher.job(name + "-key?failing=true").get("keys").values())
                .extracting(key -> key.get("key").asString())
                .containsExactly("acme");

        List.of("-retry", "-backlog", "-shard").forEach(kind -> finisher.act(name + kind, "resume"));
        finisher.act(name + "-key", Map.of("action", "resume", "key", "acme"));

        retries(finisher, name + "-retry", "-");
        retries(finisher, name + "-shard", "1/3");
        retries(finisher, name + "-key", "acme");
        retries(finisher, name + "-backlog", "-");
        endsTheShardedTick(finisher, name + "-shard");
        keepsTheOtherKeys(finisher, name + "-key");
        runsTheBacklogInOrder(name + "-backlog");
    }

    /** Only the history has the exception. The job's record does not. */
    private void showsTheFailures(Instance instance) {
        for (String job : List.of("-retry", "-backlog", "-shard?shard=1", "-key?key=acme")) {
            JsonNode history = instance.job(name + job).path("history");
            assertThat(history.values())
                    .as("the history of %s on %s", name + job, instance.name())
                    .extracting(run -> Stream.of("instance", "outcome", "attempt", "exception", "message")
                            .map(field -> run.path(field).asString())
                            .toList())
                    .containsExactly(List.of(
                            leaver.name(),
                            "failed",
                            "1",
                            "java.lang.IllegalStateException",
                            "Declined: 100%\nof Zoë's | cards"));
            assertThat(history.at("/0/frames/0").asString()).contains("pauseAndThrow");
        }
    }

    private void retries(Instance finisher, String job, String part) throws IOException {
        String run = starts(job, part).get(0).detail().split(" ", -1)[0] + " " + part + " ";
        Fleet.await("the retry of " + job)
                .untilAsserted(() -> assertThat(database.billed(job, "tick, part, step, instance"))
                        .filteredOn(row -> row.startsWith(run))
                        .containsExactlyInAnyOrder(run + "first " + leaver.name(), run + "second " + finisher.name()));
        assertThat(starts(job, part))
                .filteredOn(start -> start.detail().startsWith(run))
                .extracting(start -> start.detail() + " " + start.instance())
                .containsExactly(run + "1 " + leaver.name(), run + "2 " + finisher.name());
    }

    private void endsTheShardedTick(Instance finisher, String job) throws IOException {
        Fleet.await("the end of " + job)
                .untilAsserted(() -> assertThat(finisher.job(job).get("runs").values())
                        .extracting(run -> run.get("outcome").asString())
                        .containsExactly("succeeded"));
        assertThat(fleet.entries("started", job))
                .extracting(Entry::part)
                .containsExactlyInAnyOrder("0/3", "1/3", "1/3", "2/3");
        assertThat(database.billed(job, "part, step")).hasSize(6).doesNotHaveDuplicates();
    }

    private void keepsTheOtherKeys(Instance finisher, String job) {
        Fleet.await("the finished key to go")
                .ignoreExceptions()
                .until(() -> !finisher.schedules(job).containsKey("acme"));
        assertThat(finisher.schedules(job)).isEqualTo(LATER);
        LATER.keySet().forEach(key -> assertThat(finisher.unschedule(job, key)).isTrue());
        assertThat(finisher.schedules(job)).isEmpty();
    }

    private void runsTheBacklogInOrder(String job) throws IOException {
        fleet.everyTickIsBilledOnce(job, "-", Instant.now());
        List<Instant> ticks = starts(job, "-").stream().map(Entry::tick).toList();
        assertThat(ticks).isSorted();
        assertThat(ticks.subList(1, ticks.size())).doesNotHaveDuplicates();
    }

    private List<Entry> starts(String job, String part) throws IOException {
        return fleet.entries("started", job).stream()
                .filter(start -> start.part().equals(part))
                .toList();
    }
}

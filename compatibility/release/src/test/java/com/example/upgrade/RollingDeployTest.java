package com.example.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import com.example.upgrade.Fleet.Entry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

/** Takes one store through an upgrade and a roll-back. It is one story, because starting a JVM is its main cost. */
class RollingDeployTest {

    private Fleet fleet;

    @ParameterizedTest
    @EnumSource
    void upgradeAndRollBack(Store store, @TempDir Path data) throws Exception {
        try (Processes processes = new Processes(store.name().toLowerCase(Locale.ROOT));
                Database database = new Database(processes)) {
            fleet = new Fleet(processes, store.start(processes, data), database);
            database.start();
            SharedWork shared = new SharedWork(fleet, database);

            // The release alone.
            Instance old = fleet.start("old", Jar.RELEASED, "invoices", "warm-up");
            fleet.awaitEntry("old", "started", "invoices");
            UnfinishedWork invoices = new UnfinishedWork(fleet, database, "invoices", old).leave();
            shared.begin(old);
            JsonNode history = runManually(old, 1);
            Instant paused = pause(old);

            // Both jars side by side.
            Instance upgraded = fleet.start("upgraded", Jar.NEW, "payouts", "invoices");
            fleet.awaitEntry("upgraded", "started", "payouts");
            shared.checkSideBySide(old, upgraded);
            takesTheTicks(upgraded, old);
            takesTheTicks(old, upgraded);
            keepsThePause(upgraded, paused);
            showsTheSame(upgraded.job("manual"), history);
            runManually(upgraded, 2);
            history = runManually(old, 3);
            showsTheSame(upgraded.job("manual"), history);
            knowsTheRequest(upgraded, 1);
            knowsTheRequest(old, 2);
            resume(upgraded);
            paused = pause(upgraded);
            keepsThePause(old, paused);
            new LocksAcrossJars(fleet, old, upgraded, "room-1").check();
            new LocksAcrossJars(fleet, upgraded, old, "room-2").check();
            UnfinishedWork payouts = new UnfinishedWork(fleet, database, "payouts", upgraded).leave();
            hasTheSameMetersAndHealth(upgraded, old);
            shared.nothingHasStartedTwice();

            // The new jar alone.
            old.kill();
            invoices.finishOn(upgraded);
            reruns(upgraded, "invoices", old);
            runManually(upgraded, 4);
            history = upgraded.job("manual");
            long lastToken = upgraded.acquire("room-3").join();
            upgraded.release(lastToken);

            // The release alone again, on what the new jar has stored.
            upgraded.kill();
            Instance rolledBack = fleet.start("rolled-back", Jar.RELEASED, "refunds", "payouts");
            payouts.finishOn(rolledBack);
            reruns(rolledBack, "payouts", upgraded);
            assertThat(rolledBack.job("manual").get("runs")).hasSize(4);
            showsTheSame(history, rolledBack.job("manual"));
            keepsThePause(rolledBack, paused);
            resume(rolledBack);
            assertThat(rolledBack.acquire("room-3").join()).isGreaterThan(lastToken);

            shared.everyTickIsBilledOnce();
            for (String job : List.of("cron", "rate", "pausable")) {
                fleet.awaitEntry("rolled-back", "SUCCEEDED", job);
                assertThat(fleet.entries("started", job))
                        .extracting(Entry::tick)
                        .as(job)
                        .doesNotHaveDuplicates();
            }
            assertThat(fleet.entries("started", "invoices"))
                    .extracting(Entry::instance)
                    .containsExactly("old", "upgraded");
            assertThat(fleet.entries("started", "payouts"))
                    .extracting(Entry::instance)
                    .containsExactly("upgraded", "rolled-back");
        }
    }

    private void takesTheTicks(Instance punctual, Instance late) throws IOException {
        punctual.lag(0);
        late.lag(400);
        Instant since = Instant.now();
        Fleet.await(late.name() + " to find a tick that " + punctual.name() + " has run")
                .until(() -> {
                    List<Instant> run = ticks(punctual, "started");
                    return Stream.concat(ticks(late, "SKIPPED_TAKEN").stream(), ticks(late, "started").stream())
                            .anyMatch(tick -> tick.isAfter(since) && run.contains(tick));
                });
        assertThat(fleet.entries("started", "cron"))
                .extracting(Entry::tick)
                .as("ticks started")
                .doesNotHaveDuplicates();
    }

    private List<Instant> ticks(Instance instance, String what) throws IOException {
        return fleet.entries(instance.name(), what, "cron").stream()
                .map(Entry::tick)
                .toList();
    }

    private Instant pause(Instance instance) {
        instance.act("pausable", "pause");
        return Instant.now();
    }

    private void resume(Instance instance) throws IOException {
        int runs = fleet.entries("started", "pausable").size();
        instance.act("pausable", "resume");
        Fleet.await("a run after the resumption")
                .until(() -> fleet.entries("started", "pausable").size() > runs);
    }

    private void keepsThePause(Instance instance, Instant since) throws IOException {
        assertThat(instance.job("pausable").get("paused").asBoolean())
                .as("paused on %s", instance.name())
                .isTrue();
        Fleet.await(instance.name() + " to skip a paused tick")
                .until(() -> fleet.entries(instance.name(), "SKIPPED_PAUSED", "pausable").stream()
                        .anyMatch(skip -> skip.tick().isAfter(since)));
        assertThat(fleet.entries("started", "pausable"))
                .noneMatch(run -> run.tick().isAfter(since));
    }

    /** Returns the job as that instance shows it once this run, the job's nth, is over. */
    private JsonNode runManually(Instance instance, int nth) {
        requestRun(instance, nth);
        return Fleet.await("run " + nth + " in the history of " + instance.name())
                .until(
                        () -> instance.job("manual"),
                        job -> job.get("runs").size() == nth
                                && job.at("/runs/0/outcome").asString().equals("succeeded")
                                && job.get("holders").isEmpty());
    }

    private void knowsTheRequest(Instance instance, int nth) {
        assertThat(requestRun(instance, nth).path("repeated").asBoolean())
                .as("request %d is repeated on %s", nth, instance.name())
                .isTrue();
    }

    private JsonNode requestRun(Instance instance, int nth) {
        return instance.act("manual", Map.of("action", "run", "requestId", "request-" + nth));
    }

    /** The new jar may show more fields than the release, but no other values, apart from its clock. */
    private void showsTheSame(JsonNode byNewJar, JsonNode byRelease) {
        if (byRelease.isObject()) {
            assertThat(byNewJar.propertyNames()).containsAll(byRelease.propertyNames());
            byRelease.propertyNames().stream()
                    .filter(field -> !field.equals("now"))
                    .forEach(field -> showsTheSame(byNewJar.get(field), byRelease.get(field)));
        } else if (byRelease.isArray()) {
            assertThat(byNewJar.values()).hasSize(byRelease.size());
            for (int i = 0; i < byRelease.size(); i++) {
                showsTheSame(byNewJar.get(i), byRelease.get(i));
            }
        } else {
            assertThat(byNewJar.toString()).isEqualTo(byRelease.toString());
        }
    }

    private void reruns(Instance survivor, String job, Instance killed) throws IOException {
        Instant tick = fleet.awaitEntry(killed.name(), "started", job).tick();

        assertThat(fleet.awaitEntry(survivor.name(), "SUCCEEDED", job).tick()).isEqualTo(tick);
        assertThat(fleet.awaitEntry(survivor.name(), "ABANDONED", job).tick()).isEqualTo(tick);
        Fleet.await("the history of " + job)
                .untilAsserted(() -> assertThat(survivor.job(job).get("runs").values())
                        .extracting(run -> run.get("instance").asString() + " "
                                + run.get("outcome").asString() + " "
                                + run.path("rerun").asInt(0))
                        .containsExactly(survivor.name() + " succeeded 1", killed.name() + " abandoned 0"));
    }

    private void hasTheSameMetersAndHealth(Instance upgraded, Instance old) {
        List<String> meters = texts(old.actuator("metrics").get("names")).stream()
                .filter(name -> name.startsWith("lock.") && !name.startsWith("lock.job.execution"))
                .toList();
        assertThat(meters).hasSize(11);
        for (String meter : meters) {
            JsonNode before = old.actuator("metrics/" + meter);
            JsonNode after = upgraded.actuator("metrics/" + meter);
            assertThat(tags(after)).as(meter).containsAll(tags(before));
            assertThat(after.path("baseUnit").toString())
                    .as(meter)
                    .isEqualTo(before.path("baseUnit").toString());
        }
        assertThat(texts(upgraded.actuator("metrics").get("names"))).contains("lock.job.execution");
        assertThat(upgraded.actuator("metrics/lock.job.runs?tag=job:manual&tag=outcome:succeeded")
                        .at("/measurements/0/value")
                        .asDouble())
                .isEqualTo(1);
        assertThat(upgraded.actuator("health")
                        .at("/components/lockStore/status")
                        .asString())
                .isEqualTo("UP");
    }

    /** Each tag with each of its values, except for the jobs that only the old instance has. */
    private static List<String> tags(JsonNode meter) {
        return meter.get("availableTags")
                .valueStream()
                .flatMap(tag -> texts(tag.get("values")).stream()
                        .map(value -> tag.get("tag").asString() + "=" + value))
                .filter(tag -> !tag.startsWith("job=warm-up"))
                .toList();
    }

    private static List<String> texts(JsonNode array) {
        return array.valueStream().map(JsonNode::asString).toList();
    }
}

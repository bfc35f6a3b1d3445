package com.example.upgrade;

import static java.time.temporal.ChronoUnit.DAYS;
import static java.time.temporal.ChronoUnit.HOURS;
import static java.time.temporal.ChronoUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.example.upgrade.Fleet.Entry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A plain, a sharded and a keyed job, which tick each second from the first instance's start to the end of the roll-back. */
record SharedWork(Fleet fleet, Database database) {

    private static final String ODD_KEY = "Zoë/{50%}:key";
    private static final Map<String, List<String>> PARTS = Map.of(
            "whole", List.of("-"),
            "sharded", List.of("0/3", "1/3", "2/3"),
            "keyed", List.of("acme", ODD_KEY, "initech"));

    /** The pause gives the plain job a backlog, which grows while the next instance starts. */
    void begin(Instance old) {
        old.schedule("keyed", Map.of("acme", "cron Europe/Paris * * * * * *", ODD_KEY, "every PT1S"));
        fleet.awaitEntry(old.name(), "SUCCEEDED", "whole");
        old.act("whole", "pause");
    }

    void checkSideBySide(Instance old, Instance upgraded) throws IOException {
        upgraded.schedule("keyed", Map.of("initech", "every PT1S"));
        Fleet.await("a backlog")
                .until(() -> upgraded.job("whole").get("backlogSize").asInt() >= 3);
        upgraded.act("whole", "resume");
        bothJarsWorkOnOneTick("sharded", old, upgraded);
        bothJarsWorkOnOneTick("keyed", old, upgraded);
        Instant night = Instant.now().truncatedTo(DAYS).plus(2, HOURS);
        skipsTheStepsOfTheOther(old, upgraded, night.minus(3, DAYS));
        skipsTheStepsOfTheOther(upgraded, old, night.minus(2, DAYS));
    }

    /** Steps would hide a second start. Until an instance is killed, there is no reason for one. */
    void nothingHasStartedTwice() throws IOException {
        for (String job : PARTS.keySet()) {
            assertThat(fleet.entries("started", job))
                    .extracting(run -> run.tick() + " " + run.part())
                    .as(job)
                    .doesNotHaveDuplicates();
        }
    }

    void everyTickIsBilledOnce() {
        Instant now = Instant.now();
        PARTS.forEach((job, parts) -> parts.forEach(part -> fleet.everyTickIsBilledOnce(job, part, now)));
    }

    /** An instance has two workers, so it cannot take all three parts of a tick while none may end. */
    private void bothJarsWorkOnOneTick(String job, Instance old, Instance upgraded) throws IOException {
        Instant tick = Instant.now().plusSeconds(2).truncatedTo(SECONDS);
        Path hold = fleet.hold(job, tick);
        List<Entry> runs = Fleet.await("three runs of " + job + " for " + tick)
                .until(() -> starts(job, tick).toList(), started -> started.size() >= 3);
        Files.delete(hold);

        assertThat(runs).extracting(Entry::part).containsExactlyInAnyOrderElementsOf(PARTS.get(job));
        assertThat(runs).extracting(Entry::instance).containsOnly(old.name(), upgraded.name());
    }

    private void skipsTheStepsOfTheOther(Instance first, Instance second, Instant night) throws IOException {
        for (Instance instance : List.of(first, second)) {
            instance.act("nightly", Map.of("action", "run", "scheduledAt", night.toString()));
            Fleet.await(instance.name() + " to bill " + night)
                    .until(() -> fleet.entries(instance.name(), "SUCCEEDED", "nightly").stream()
                                    .anyMatch(run -> run.tick().equals(night))
                            && instance.job("nightly").get("holders").isEmpty());
        }
        assertThat(starts("nightly", night)).extracting(Entry::instance).containsExactly(first.name(), second.name());
        assertThat(database.billed("nightly", "tick, step, instance"))
                .filteredOn(row -> row.startsWith(night + " "))
                .containsExactlyInAnyOrder(night + " first " + first.name(), night + " second " + first.name());
    }

    private Stream<Entry> starts(String job, Instant tick) throws IOException {
        return fleet.entries("started", job).stream().filter(run -> run.tick().equals(tick));
    }
}

package com.example.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** JVMs that run FleetApplication on one store, and the journal in which they all write what they do. */
final class Fleet {

    /** {@code what} is "started", "lost" or a JobRunEvent's outcome; the subject is a job or a lock. */
    record Entry(String instance, String what, String subject, String detail) {
        Instant tick() {
            return Instant.parse(detail.split(" ", -1)[0]);
        }

        /** The key or shard of a run that bills. */
        String part() {
            return detail.split(" ", -1)[1];
        }
    }

    private final Processes processes;
    private final List<String> store;
    private final Database database;
    private final Path journal;

    Fleet(Processes processes, List<String> store, Database database) throws IOException {
        this.processes = processes;
        this.store = store;
        this.database = database;
        this.journal = Files.writeString(processes.dir().resolve("journal"), "");
    }

    static ConditionFactory await(String what) {
        return Awaitility.await(what + " (see compatibility/release/target/logs)")
                .pollInterval(Duration.ofMillis(50))
                .atMost(Duration.ofSeconds(30));
    }

    /** The instance leaves the jobs whose names begin with {@code leaves} unfinished, and can finish the other ones. */
    Instance start(String name, Jar jar, String leaves, String finishes) throws IOException {
        List<String> properties = new ArrayList<>(store);
        properties.addAll(List.of(
                "app.journal=" + journal,
                "app.holds=" + processes.dir(),
                "app.leaves=" + leaves,
                "app.finishes=" + finishes,
                "lock.instance-id=" + name,
                "lock.key-prefix=billing:",
                "lock.ttl=3s",
                "lock.workers=2",
                "lock.jdbc.initialize-schema=always",
                "spring.application.name=shop",
                "spring.datasource.url=" + database.url(),
                "lock.command-timeout=5s",
                "lock.shutdown-timeout=1s",
                "lock.max-clock-skew=1m",
                "spring.task.scheduling.pool.size=5",
                "server.address=127.0.0.1",
                "server.port=0",
                "management.endpoints.web.exposure.include=health,metrics,singleinstance,locks",
                "management.endpoint.health.show-components=always",
                "management.endpoint.singleinstance.access=unrestricted",
                "management.endpoint.locks.access=unrestricted"));
        Process process = processes.start(name, jar.command("FleetApplication", properties));
        await(name + " to start")
                .atMost(Duration.ofSeconds(90))
                .until(() ->
                        !process.isAlive() || !entries(name, "ready", "port").isEmpty());
        assertThat(process.isAlive()).as("%s", processes.output(name)).isTrue();
        assertThat(Path.of(URI.create(awaitEntry(name, "loaded", "jar").detail())))
                .isEqualTo(jar.paths().get(0).toRealPath());
        return new Instance(
                name,
                process,
                Integer.parseInt(awaitEntry(name, "ready", "port").detail()));
    }

    /** Until the returned file is deleted, no key or shard of that tick ends. */
    Path hold(String job, Instant tick) throws IOException {
        return Files.createFile(processes.dir().resolve(job + "-" + tick.getEpochSecond()));
    }

    /** Waits for both steps of each second, from the first tick that this key or shard has started until that instant. */
    void everyTickIsBilledOnce(String job, String part, Instant until) {
        await(job + " " + part + " to be billed until " + until).untilAsserted(() -> {
            Optional<Instant> first = entries("started", job).stream()
                    .filter(run -> run.part().equals(part))
                    .map(Entry::tick)
                    .min(Instant::compareTo);
            assertThat(first).hasValueSatisfying(tick -> assertThat(tick).isBefore(until));
            assertThat(database.billed(job, "tick, part, step"))
                    .doesNotHaveDuplicates()
                    .containsAll(Stream.iterate(first.orElseThrow(), until::isAfter, tick -> tick.plusSeconds(1))
                            .flatMap(tick -> Stream.of(" first", " second").map(step -> tick + " " + part + step))
                            .toList());
        });
    }

    Entry awaitEntry(String instance, String what, String subject) {
        return await(String.join(" ", instance, what, subject))
                .until(() -> entries(instance, what, subject), found -> !found.isEmpty())
                .get(0);
    }

    List<Entry> entries(String instance, String what, String subject) throws IOException {
        return entries(what, subject).stream()
                .filter(entry -> entry.instance().equals(instance))
                .toList();
    }

    List<Entry> entries(String what, String subject) throws IOException {
        return entries(subject).stream()
                .filter(entry -> entry.what().equals(what))
                .toList();
    }

    /** In the order that they were written. */
    List<Entry> entries(String subject) throws IOException {
        String text = Files.readString(journal);
        return text.substring(0, text.lastIndexOf('\n') + 1)
                .lines()
                .map(line -> line.split(" ", 4))
                .map(words -> new Entry(words[0], words[1], words[2], words[3]))
                .filter(entry -> entry.subject().equals(subject))
                .toList();
    }
}

package dev.singleinstance.fleet;

import dev.singleinstance.fleet.Event.Kind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The journals of a fleet, merged in order of time. */
record History(List<Event> events) {

    record Firing(Instant tick, Instant at) {}

    /** A run has no end while it is going, or if its instance was killed. */
    record Run(String instance, Optional<Instant> tick, Instant start, Optional<Instant> end) {

        Duration length() {
            return Duration.between(start, end.orElseThrow());
        }
    }

    static History read(List<Path> journals) {
        return new History(journals.stream()
                .flatMap(History::completeLines)
                .map(Event::parse)
                .sorted(Comparator.comparing(Event::at))
                .toList());
    }

    List<Firing> firings(String job, Instance instance) {
        return select(Kind.FIRED, job)
                .filter(event -> event.instance().equals(instance.name()))
                .map(event -> new Firing(event.tick().orElseThrow(), event.at()))
                .toList();
    }

    List<Run> runs(String job) {
        return select(Kind.STARTED, job)
                .map(start -> new Run(start.instance(), start.tick(), start.at(), endOf(start)))
                .toList();
    }

    List<Run> runsSince(String job, Instant since) {
        return runs(job).stream().filter(run -> run.start().isAfter(since)).toList();
    }

    /** The tick of each run, in the order that they started. */
    List<Instant> ticks(String job) {
        return runs(job).stream().map(run -> run.tick().orElseThrow()).toList();
    }

    private Optional<Instant> endOf(Event start) {
        return select(Kind.ENDED, start.job())
                .filter(end -> end.instance().equals(start.instance()) && end.run() == start.run())
                .map(Event::at)
                .findFirst();
    }

    private Stream<Event> select(Kind kind, String job) {
        return events.stream()
                .filter(event -> event.kind() == kind && event.job().equals(job));
    }

    // A live instance may be in the middle of its last line.
    private static Stream<String> completeLines(Path journal) {
        try {
            String text = Files.readString(journal);
            return text.substring(0, text.lastIndexOf('\n') + 1).lines();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

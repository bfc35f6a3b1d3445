package dev.singleinstance.internal.job;

import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;

/** All timetables of one job on this instance. It is empty where scheduling is off. */
public final class Schedule {

    // By description, so that the instances of a prototype bean count once.
    private final Map<String, Timetable> timetables = new ConcurrentSkipListMap<>();

    public void add(Timetable timetable) {
        timetables.put(timetable.description(), timetable);
    }

    public Optional<String> description() {
        return timetables.isEmpty() ? Optional.empty() : Optional.of(String.join("; ", timetables.keySet()));
    }

    public Optional<Instant> nextAfter(Instant instant) {
        return timetables.values().stream()
                .flatMap(timetable -> timetable.nextAfter().apply(instant).stream())
                .min(Comparator.naturalOrder());
    }

    /** A firing for the newest cron tick in (from, to]. */
    Optional<Firing> newestCronBetween(Instant from, Instant to) {
        return timetables.values().stream()
                .filter(timetable -> timetable.trigger().equals(Trigger.CRON))
                .flatMap(
                        timetable -> timetable
                                .newestBetween(from, to)
                                .map(tick -> new Firing(Trigger.CRON, tick, timetable.dispatcher()))
                                .stream())
                .max(Comparator.comparing(firing -> firing.tick().orElseThrow()));
    }

    /** A firing that repeats the run, if this instance has its trigger. */
    Optional<Firing> rerunOf(RecordedRun run) {
        return timetables.values().stream()
                .filter(timetable -> timetable.trigger().key().equals(run.trigger()))
                .findFirst()
                .map(timetable ->
                        new Firing(timetable.trigger(), run.tick().orElse(null), timetable.dispatcher(), run));
    }
}

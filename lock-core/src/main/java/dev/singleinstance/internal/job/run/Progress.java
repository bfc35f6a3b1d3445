package dev.singleinstance.internal.job.run;

import dev.singleinstance.internal.job.record.RecordedRun.Note;
import java.util.HashMap;
import java.util.Map;

/** How far a run has got. Its monitor is held for a few instructions, so a report never waits for the store. */
final class Progress {

    /** So that a sum over all shards stays exact, also in a browser. */
    private static final long MOST = 1L << 42;

    private record Report(long done, long total) {}

    /** By shard, since an operator's run of a sharded tick calls the method for each. */
    private final Map<Integer, Report> reports = new HashMap<>(0);

    private long steps;

    synchronized void report(int shard, long done, long total) {
        long whole = Math.max(0, Math.min(total, MOST));
        reports.put(shard, new Report(Math.max(0, Math.min(done, whole == 0 ? MOST : whole)), whole));
    }

    synchronized void stepCommitted() {
        steps++;
    }

    synchronized Map<Note, Long> notes() {
        return reports.isEmpty() && steps == 0
                ? Map.of()
                : Map.of(
                        Note.DONE,
                                reports.values().stream()
                                        .mapToLong(Report::done)
                                        .sum(),
                        Note.TOTAL,
                                reports.values().stream()
                                        .mapToLong(Report::total)
                                        .sum(),
                        Note.STEPS, steps);
    }
}

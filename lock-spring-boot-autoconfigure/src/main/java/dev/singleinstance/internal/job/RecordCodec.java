package dev.singleinstance.internal.job;

import dev.singleinstance.internal.job.JobRecord.WaitingTick;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A job's record as text: a header, then the runs. {@code docs/how-it-works.md} gives the format. */
final class RecordCodec {
    private static final String VERSION = "1";
    private static final String WAITING = "waiting.";

    private RecordCodec() {}

    /** Throws {@link IllegalArgumentException} or {@link DateTimeException} for text that is no record of this format. */
    static JobRecord decode(String text) {
        int at = endOfPart(text, 0);
        Fields header = new Fields(text.substring(0, at));
        if (!header.text("v").equals(VERSION)) {
            throw new IllegalArgumentException("its format is not version " + VERSION);
        }
        JobRecord record = new JobRecord();
        record.stored = text;
        record.revision = header.number("rev");
        record.lastSuccess = header.instant("success");
        record.lastEnd = header.instant("ended");
        record.paused = header.text("paused").equals("true");
        record.schedule = header.keys().contains("schedule") ? header.text("schedule") : null;
        String earlier = header.text("schedule.earlier");
        record.earlierSchedules = earlier.lines().toList();
        String localTime = header.text("cron.local");
        record.localTime = localTime.isEmpty() ? null : LocalDateTime.parse(localTime);
        record.since = header.instant("since");
        record.missedUpTo = header.instant("missed");
        record.application = header.text("app");
        String requests = header.text("requests");
        record.requests = requests.isEmpty() ? List.of() : List.of(requests.split(",", -1));
        Instant backlogFrom = header.instant("backlog.from");
        if (backlogFrom != null) {
            record.backlog = new Backlog(
                    Backlog.decodeTicks(header.text("backlog")), backlogFrom, header.text("backlog.schedule"));
        }
        record.keyed = header.text("keyed").equals("true");
        record.failing = header.text("failing").equals("true");
        int shards = (int) header.number("shards");
        if (shards > 0) {
            record.shards = new ShardedTick(
                    decodeRun(header.text("shards.run")),
                    shards,
                    header.text("shards.pending").equals("true"));
        }
        record.newestTicks = new TreeMap<>();
        record.waitingTicks = new TreeMap<>();
        for (String key : header.keys()) {
            if (key.equals("cron") || key.startsWith("rate.")) {
                record.newestTicks.put(key, Instant.parse(header.text(key)));
            } else if (key.startsWith(WAITING)) {
                String[] words = (header.text(key) + "/").split("/", -1);
                record.waitingTicks.put(
                        key.substring(WAITING.length()), new WaitingTick(Instant.parse(words[0]), words[1]));
            }
        }
        record.unknown = header.toString();
        record.runs = new ArrayList<>();
        while (at < text.length() && needsOlderRuns(record)) {
            int from = at + 1;
            at = endOfPart(text, from);
            record.runs.add(decodeRun(text.substring(from, at)));
        }
        record.olderRunsAt = at;
        return record;
    }

    /** Gives a new copy of a record its text, and leaves only those runs decoded that the rules need. */
    static void encodeInto(JobRecord record) {
        String text = encode(record);
        List<RecordedRun> runs = record.runs;
        int at = endOfPart(text, 0);
        record.runs = new ArrayList<>(1);
        while (record.runs.size() < runs.size() && needsOlderRuns(record)) {
            at = endOfPart(text, at + 1);
            record.runs.add(runs.get(record.runs.size()));
        }
        record.stored = text;
        record.olderRunsAt = at;
    }

    static String encode(JobRecord record) {
        Fields header =
                new Fields().put("v", VERSION).put("rev", record.revision).putUnknown(record.unknown);
        record.newestTicks.forEach(header::put);
        record.waitingTicks.forEach(
                (key, waiting) -> header.put(WAITING + key, waiting.tick() + "/" + waiting.behind()));
        header.put("success", record.lastSuccess)
                .put("ended", record.lastEnd)
                .put("paused", record.paused)
                .put("schedule", record.schedule)
                .put("schedule.earlier", String.join("\n", record.earlierSchedules))
                .put("cron.local", record.localTime)
                .put("since", record.since)
                .put("missed", record.missedUpTo)
                .put("app", record.application)
                .put("requests", String.join(",", record.requests))
                .put("keyed", record.keyed)
                .put("failing", record.failing);
        ShardedTick shards = record.shards;
        if (shards != null) {
            header.put("shards", shards.count())
                    .put("shards.pending", shards.pending())
                    .put("shards.run", encode(shards.run()));
        }
        Backlog backlog = record.backlog;
        if (backlog != null) {
            header.put("backlog", backlog.encodeTicks())
                    .put("backlog.from", backlog.from())
                    .put("backlog.schedule", backlog.schedule());
        }
        StringJoiner text = new StringJoiner(" | ").add(header.toString());
        record.runs.forEach(run -> text.add(encode(run)));
        String stored = Objects.requireNonNullElse(record.stored, "");
        int end = record.olderRunsAt;
        for (int kept = record.runs.size(); kept < JobRecord.RUNS_KEPT && end < stored.length(); kept++) {
            end = endOfPart(stored, end + 1);
        }
        return end == record.olderRunsAt
                ? text.toString()
                : text + " " + stored.substring(record.olderRunsAt, end).strip();
    }

    /** The older ones are decoded as they are asked for. */
    static Stream<RecordedRun> allRuns(JobRecord record) {
        String older = record.stored == null ? "" : record.stored.substring(record.olderRunsAt);
        return Stream.concat(
                record.runs.stream(), Stream.of(older.split("\\|", -1)).skip(1).map(RecordCodec::decodeRun));
    }

    /** The rules need the runs as far back as the last scheduled one, and the run that blocked a waiting tick. */
    private static boolean needsOlderRuns(JobRecord record) {
        return record.lastScheduled().isEmpty() || !record.waitingTicks.isEmpty();
    }

    private static int endOfPart(String text, int from) {
        int bar = text.indexOf('|', from);
        return bar < 0 ? text.length() : bar;
    }

    private static RecordedRun decodeRun(String text) {
        Fields run = new Fields(text);
        String date = run.text("date");
        return new RecordedRun(
                run.text("id"),
                run.text("trigger"),
                run.instant("tick"),
                date.isEmpty() ? null : LocalDate.parse(date),
                run.text("cause"),
                new RecordedRun.Earlier(
                        run.number("rerun"), run.number("retry"), run.text("first"), run.instant("firstStart")),
                run.text("by"),
                run.instant("start"),
                run.text("outcome"),
                run.instant("end"),
                run.text("loss"),
                run.instant("retryAt"),
                run.text("evicted").equals("true"),
                run.toString());
    }

    private static String encode(RecordedRun run) {
        return new Fields()
                .put("id", run.id())
                .put("trigger", run.trigger())
                .put("tick", run.tick())
                .put("date", run.date())
                .put("cause", run.cause())
                .put("rerun", run.rerun())
                .put("retry", run.earlier().retries())
                .put("first", run.earlier().firstId())
                .put("firstStart", run.earlier().firstStart())
                .put("by", run.instance())
                .put("start", run.start())
                .put("outcome", run.outcome())
                .put("end", run.end())
                .put("loss", run.loss())
                .put("retryAt", run.retryAt())
                .put("evicted", run.evicted())
                .putUnknown(run.unknown())
                .toString();
    }
}

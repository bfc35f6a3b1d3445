package dev.singleinstance.internal.job.record;

import static java.util.stream.Collectors.toUnmodifiableSet;

import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.job.record.JobRecord.WaitingTick;
import dev.singleinstance.internal.job.record.RecordedRun.Mark;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A job's record as text: a header, then the runs. {@code docs/internals/formats.md} gives the format. */
public final class RecordCodec {
    private static final String VERSION = "1";
    private static final String WAITING = "waiting.";

    private RecordCodec() {}

    /** Throws {@link IllegalArgumentException} or {@link DateTimeException} for text that is no record of this format. */
    public static JobRecord decode(String text) {
        String[] sections = text.split("\\|", -1);
        Fields header = new Fields(sections[0]);
        if (!header.text("v").equals(VERSION)) {
            throw new IllegalArgumentException("its format is not version " + VERSION);
        }
        RecordDraft record = new RecordDraft();
        record.revision = header.number("rev");
        record.created = header.instant("created");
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
        record.runs = Stream.of(sections).skip(1).map(RecordCodec::decodeRun).toList();
        return record.finish();
    }

    public static String encode(JobRecord stored) {
        RecordDraft record = new RecordDraft(stored);
        Fields header =
                new Fields().put("v", VERSION).put("rev", record.revision).putUnknown(record.unknown);
        new TreeMap<>(record.newestTicks).forEach(header::put);
        new TreeMap<>(record.waitingTicks)
                .forEach((key, waiting) -> header.put(WAITING + key, waiting.tick() + "/" + waiting.behind()));
        header.put("success", record.lastSuccess)
                .put("ended", record.lastEnd)
                .put("paused", record.paused)
                .put("schedule", record.schedule)
                .put("schedule.earlier", String.join("\n", record.earlierSchedules))
                .put("cron.local", record.localTime)
                .put("since", record.since)
                .put("missed", record.missedUpTo)
                .put("app", record.application)
                .put("created", record.created)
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
        return text.toString();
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
                        run.number("rerun"),
                        run.number("retry"),
                        run.number("handOvers"),
                        run.text("first"),
                        run.instant("firstStart")),
                run.text("by"),
                run.instant("start"),
                run.text("outcome"),
                run.instant("end"),
                run.text("loss"),
                run.instant("retryAt"),
                marksIn(run),
                run.toString());
    }

    private static String encode(RecordedRun run) {
        Fields fields = new Fields()
                .put("id", run.id())
                .put("trigger", run.trigger())
                .put("tick", run.tick())
                .put("date", run.date())
                .put("cause", run.cause())
                .put("rerun", run.rerun())
                .put("retry", run.earlier().retries())
                .put("handOvers", run.earlier().handOvers())
                .put("first", run.earlier().firstId())
                .put("firstStart", run.earlier().firstStart())
                .put("by", run.instance())
                .put("start", run.start())
                .put("outcome", run.outcome())
                .put("end", run.end())
                .put("loss", run.loss())
                .put("retryAt", run.retryAt());
        Stream.of(Mark.values()).filter(run::is).forEach(mark -> fields.put(Text.word(mark), true));
        return fields.putUnknown(run.notes()).toString();
    }

    private static Set<Mark> marksIn(Fields run) {
        return Stream.of(Mark.values())
                .filter(mark -> run.text(Text.word(mark)).equals("true"))
                .collect(toUnmodifiableSet());
    }
}

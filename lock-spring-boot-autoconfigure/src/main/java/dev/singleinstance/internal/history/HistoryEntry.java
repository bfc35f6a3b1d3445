package dev.singleinstance.internal.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.RecordedRun.Mark;
import dev.singleinstance.internal.job.rules.MissedTicks;
import dev.singleinstance.internal.observe.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A run, or a stretch of missed ticks. Its fields have the names that the endpoint shows, and are stored as a line of
 * {@code name=value} each. So a field that a newer release has added is shown too.
 */
public final class HistoryEntry {
    /** When it happened, in milliseconds since the epoch, and what tells it from others of that instant. */
    public static final Pattern ID = Pattern.compile("\\d{1,18}-\\w*");

    private static final int MAX_BYTES = 4000;
    private static final int MAX_FRAMES = 20;
    /** Causes can form a circle. */
    private static final int MAX_CAUSES = 20;

    private static final int BYTES_PER_FIELD = 200;
    private static final Map<String, Integer> LONG_FIELDS =
            Map.of("message", 1000, "rootMessage", 500, "frames", MAX_BYTES);
    private static final String CUT = "...";
    private static final Set<String> NUMBERS =
            Set.of("attempt", "rerun", "durationMillis", "count", "done", "total", "steps");

    private final Map<String, String> fields = new LinkedHashMap<>();

    private HistoryEntry() {}

    public static HistoryEntry of(RecordedRun run) {
        Instant start = run.start();
        Instant end = run.end();
        boolean shutDown = run.is(Mark.SHUTDOWN) && run.endedAs(Outcome.ABANDONED);
        HistoryEntry entry = new HistoryEntry()
                .with("id", (start == null ? 0 : start.toEpochMilli()) + "-" + run.id())
                .with("instance", run.instance())
                .with("trigger", run.trigger())
                .with("scheduledAt", run.tick())
                .with("attempt", run.attempt())
                .with("cause", run.cause())
                .with("rerun", run.rerun() > 0 ? run.rerun() : null)
                .with("startedAt", start)
                .with(
                        "durationMillis",
                        start == null || end == null
                                ? null
                                : Duration.between(start, end).toMillis())
                .with("outcome", run.outcome())
                .with("lossReason", shutDown ? Text.word(LossReason.SHUTDOWN) : run.loss())
                .with("handedOver", (shutDown && run.is(Mark.HAND_OVER)) ? true : null)
                .with("retryAt", run.retryAt());
        Stream.of(RecordedRun.Note.values()).forEach(note -> entry.with(note.field, run.note(note)));
        return entry;
    }

    public static HistoryEntry of(MissedTicks missed) {
        return new HistoryEntry()
                .with("id", missed.last().toEpochMilli() + "-" + Text.word(missed.cause()))
                .with("outcome", "missed")
                .with("cause", Text.word(missed.cause()))
                .with("count", missed.count())
                .with("firstTick", missed.first())
                .with("lastTick", missed.last());
    }

    /** Empty for text that is no entry. */
    public static Optional<HistoryEntry> parse(String text) {
        HistoryEntry entry = new HistoryEntry();
        try {
            text.lines()
                    .map(line -> line.split("=", 2))
                    .filter(pair -> pair.length == 2)
                    .forEach(pair -> entry.with(pair[0], Text.unescape(pair[1])));
        } catch (IllegalArgumentException badEscape) {
            return Optional.empty();
        }
        return Optional.of(entry).filter(parsed -> ID.matcher(parsed.id()).matches());
    }

    /** Leaves out null and empty text. */
    HistoryEntry with(String name, @Nullable Object value) {
        if (value != null && !value.equals("")) {
            fields.put(name, value.toString());
        }
        return this;
    }

    /** Calls the exception's methods, which are the user's code. The frames come last, and get the room that is left. */
    HistoryEntry withFailure(Throwable failure, boolean includeMessage) {
        Throwable root = Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(MAX_CAUSES)
                .reduce(failure, (outer, inner) -> inner);
        with("exception", failure.getClass().getName()).with("message", includeMessage ? failure.getMessage() : null);
        if (!root.equals(failure)) {
            with("rootException", root.getClass().getName())
                    .with("rootMessage", includeMessage ? root.getMessage() : null);
        }
        return with(
                "frames",
                Stream.of(failure.getStackTrace())
                        .limit(MAX_FRAMES)
                        .map(String::valueOf)
                        .collect(Collectors.joining("\n")));
    }

    public String id() {
        return fields.getOrDefault("id", "");
    }

    public long epochMillis() {
        return Long.parseLong(id().substring(0, id().indexOf('-')));
    }

    /** Whether it is a run that did not succeed, and was neither stopped nor handed over. */
    public boolean wentWrong() {
        return Set.of("failed", "lost", "abandoned").contains(fields.getOrDefault("outcome", ""))
                && !fields.containsKey("handedOver")
                && !fields.containsKey(RecordedRun.Note.STOPPED_BY.field);
    }

    /** Whether the run's own instance has said how it ended. */
    public boolean hasEnd() {
        return fields.containsKey("durationMillis");
    }

    /** At most {@link #MAX_BYTES} in UTF-8. */
    String text() {
        StringBuilder text = new StringBuilder();
        fields.forEach((name, value) -> {
            int left = MAX_BYTES - bytes(text + name + "=\n");
            text.append(name)
                    .append('=')
                    .append(escaped(value, Math.min(left, LONG_FIELDS.getOrDefault(name, BYTES_PER_FIELD))))
                    .append('\n');
        });
        return text.toString();
    }

    public Json json() {
        Json json = new Json();
        fields.forEach((name, value) -> {
            if (name.equals("frames")) {
                json.and(name, value.lines().toList());
            } else if (NUMBERS.contains(name) && value.matches("-?\\d{1,18}")) {
                json.and(name, Long.valueOf(value));
            } else if (name.equals("handedOver")) {
                json.and(name, true);
            } else if (!name.equals("id")) {
                json.and(name, value);
            }
        });
        return json;
    }

    /** Cuts between two characters, so that neither an escape nor a surrogate pair is split. */
    private static String escaped(String value, int maxBytes) {
        StringBuilder escaped = new StringBuilder();
        int left = maxBytes - CUT.length();
        for (var characters = value.codePoints().iterator(); characters.hasNext(); ) {
            String next =
                    Text.escape(Character.toString(characters.nextInt()), c -> c == '%' || Character.isISOControl(c));
            left -= bytes(next);
            if (left < 0) {
                return escaped + CUT;
            }
            escaped.append(next);
        }
        return escaped.toString();
    }

    private static int bytes(String text) {
        return text.getBytes(UTF_8).length;
    }
}

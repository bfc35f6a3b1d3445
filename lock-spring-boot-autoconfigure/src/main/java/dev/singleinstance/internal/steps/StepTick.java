package dev.singleinstance.internal.steps;

import static dev.singleinstance.internal.Text.quote;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.run.Run;
import dev.singleinstance.internal.steps.MarkerTable.Row;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** What a run's steps belong to, and how long their markers are kept and can be trusted. */
final class StepTick {

    private static final Log log = LogFactory.getLog(StepTick.class);

    /** From the start of a date in the first time zone to its end in the last. */
    private static final Duration LONGEST_DATE = Duration.ofHours(50);

    private final String job;
    private final Optional<LocalDate> date;
    private final byte[] tickId;
    private final Optional<byte[]> dateId;
    private final byte[] witnessId;
    /** The tick or, for a run without one, the time of its first step. */
    private final Instant since;

    private final Duration keptFor;
    private final Instant trustedUntil;
    private boolean toldOfTakeOver;

    StepTick(Run run, String prefix, Duration retention, Instant now) {
        Firing firing = run.firing();
        this.job = run.id().name();
        if (firing.isDirect() && firing.tick().isEmpty() && run.hasTicks()) {
            throw new IllegalStateException("Job " + quote(job) + " was called without a tick, so its steps would do "
                    + "again what its ticks have done. Run it with JobScheduler.job("
                    + (run.id().key().isPresent() ? "name, key" : "name") + ").runTick(tick), or give the "
                    + "endpoint's run a scheduledAt.");
        }
        String name = run.job().name();
        String key = run.id().key().orElse("");
        String tick =
                firing.tick().map(at -> Long.toString(at.toEpochMilli())).orElseGet(() -> "run " + firing.series());
        this.date = run.date();
        this.tickId = digest(prefix, name, key, tick);
        this.dateId = date.map(day -> digest(prefix, name, key, "date " + day));
        this.witnessId = digest(
                prefix, name, key, "begun " + date.map(day -> "date " + day).orElse(tick));
        this.since = firing.tick().orElse(now);

        JobSettings settings = run.job().settings();
        Duration forRepeats = retention.plus(settings.allRetryDelays());
        Duration forAnyStart = forRepeats.plus(settings.catchUpWithin());
        this.keptFor = forAnyStart.plus(margin(retention));
        // No marker is older than the tick's first start, however late that was. Only another tick of its date can
        // have written one sooner.
        this.trustedUntil = run.firstStart()
                .map(start -> start.plus(forRepeats))
                .map(until -> date.isEmpty() ? until : Collections.min(List.of(until, since.plus(forAnyStart))))
                .orElseGet(() -> since.plus(settings.oldestTickByHand(retention)));
    }

    /** How long a marker is kept beyond its use, for an instance whose clock is behind. */
    static Duration margin(Duration retention) {
        return Collections.min(List.of(retention, Duration.ofHours(1)));
    }

    /** The tick's marker of a step, and for a daily job the one that all ticks of its date share. */
    List<Row> markers(String step, Instant now) {
        byte[] name = step.getBytes(UTF_8);
        Row ofTick = new Row(tickId, name, keepUntil(now));
        return dateId.map(id -> List.of(ofTick, new Row(id, name, keepUntil(now) + LONGEST_DATE.toSeconds())))
                .orElseGet(() -> List.of(ofTick));
    }

    /** Up to two weeks of random seconds tell it from a rival's, since the table has no other column for that. */
    Row witness(String step, Instant now) {
        return new Row(
                witnessId,
                step.getBytes(UTF_8),
                keepUntil(now) + ThreadLocalRandom.current().nextInt(1_200_000));
    }

    /** Notes that another tick of the date has done a step. */
    void tookOver() {
        if (!toldOfTakeOver) {
            toldOfTakeOver = true;
            log.info("Job " + quote(job) + " has already run for " + date.orElseThrow() + " at another time of day. Its"
                    + " tick " + since + " takes over the steps of that run, and skips those that are done.");
        }
    }

    void checkAge(Instant now) {
        if (trustedUntil.isBefore(now)) {
            throw new IllegalStateException("The steps of job " + quote(job) + " for " + since
                    + " were remembered until " + trustedUntil + ", by lock.steps.retention and the job's settings."
                    + " Their markers may be gone, so work that was done could be done again.");
        }
    }

    private long keepUntil(Instant now) {
        return (now.isAfter(since) ? now : since).plus(keptFor).getEpochSecond();
    }

    /** Part of the stored format, which docs/internals/formats.md describes. */
    private static byte[] digest(String... lines) {
        String text = Stream.of(lines)
                .map(line -> Text.escape(line, c -> c == '%' || c == '\n'))
                .collect(joining("\n"));
        try {
            return MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}

package dev.singleinstance.internal.job.schedule;

import dev.singleinstance.internal.Text;
import java.time.Duration;
import java.util.Locale;

/** What made a job fire. The interval is zero unless the trigger is a fixed rate or delay. */
public record Trigger(Kind kind, Duration interval) {

    public enum Kind {
        CRON,
        RATE,
        DELAY,
        ONCE,
        DIRECT
    }

    public static final Trigger CRON = new Trigger(Kind.CRON, Duration.ZERO);
    public static final Trigger ONCE = new Trigger(Kind.ONCE, Duration.ZERO);
    public static final Trigger DIRECT = new Trigger(Kind.DIRECT, Duration.ZERO);

    /** Reverses {@link #key}. */
    public static Trigger ofKey(String key) {
        String[] words = key.split("\\.", 2);
        return new Trigger(
                Kind.valueOf(words[0].toUpperCase(Locale.ROOT)),
                words.length == 1 ? Duration.ZERO : Duration.parse(words[1]));
    }

    /** Its name in the record. All crons of a job share one, so two that agree on an instant make one tick. */
    public String key() {
        String name = Text.word(kind);
        return interval.isZero() ? name : name + "." + interval;
    }

    public boolean repeats() {
        return kind != Kind.ONCE && kind != Kind.DIRECT;
    }
}

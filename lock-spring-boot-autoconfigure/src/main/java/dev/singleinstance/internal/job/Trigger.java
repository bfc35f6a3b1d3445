package dev.singleinstance.internal.job;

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

    /** Its name in the record. All crons of a job share one, so two that agree on an instant make one tick. */
    String key() {
        String name = kind.name().toLowerCase(Locale.ROOT);
        return interval.isZero() ? name : name + "." + interval;
    }

    boolean repeats() {
        return kind != Kind.ONCE && kind != Kind.DIRECT;
    }
}

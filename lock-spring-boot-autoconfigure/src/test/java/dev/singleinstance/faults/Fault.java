package dev.singleinstance.faults;

import java.time.Duration;

/**
 * One planned fault.
 *
 * @param victim counts instances from the one that has just started a long run; the store's faults ignore it
 * @param onset counts from the start of the round
 */
record Fault(Kind kind, int victim, Duration onset, Duration length) {

    enum Kind {
        /** SIGKILL, then a new JVM. */
        KILL,
        /** SIGTERM, then a new JVM. */
        RESTART,
        FREEZE,
        CUT,
        BLACKHOLE,
        DELAY,
        DROP_REPLIES,
        /** The connection breaks in place of the reply to one acquire, renewal or release. */
        BREAK_AT_REPLY,
        FREEZE_STORE,
        RESTART_STORE
    }

    /** A fault as it happened. */
    record Injected(Kind kind, String target, Span span) {}
}

package dev.singleinstance.internal.job;

import java.util.Locale;

/** How a run stands in the record. */
enum Outcome {
    RUNNING,
    SUCCEEDED,
    FAILED,
    LOST,
    ABANDONED;

    String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}

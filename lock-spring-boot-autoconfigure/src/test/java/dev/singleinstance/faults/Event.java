package dev.singleinstance.faults;

/**
 * One line of a JVM's journal.
 *
 * @param jvm names one process, so a restarted instance has a new name
 * @param at on {@link System#nanoTime()}
 * @param run ties together the events of one run within its JVM, and is 0 for other events
 */
record Event(String jvm, Kind kind, long at, long run, String detail) {

    enum Kind {
        /** The detail is the job's name, a space, and the tick in seconds since the epoch. */
        STARTED,
        /** The lease said that it was held, when asked after this time. */
        HELD,
        /** An {@code onLoss} action ran. The detail is the reason. */
        TOLD,
        ENDED,
        /** The JVM has stood still since the time in the detail. */
        STALLED,
        /** The context has closed. The detail names the starter's threads that live on. */
        CLOSED
    }

    static Event parse(String line) {
        String[] fields = line.split(" ", 5);
        return new Event(
                fields[0], Kind.valueOf(fields[1]), Long.parseLong(fields[2]), Long.parseLong(fields[3]), fields[4]);
    }

    String toLine() {
        return jvm + " " + kind + " " + at + " " + run + " " + detail + "\n";
    }
}

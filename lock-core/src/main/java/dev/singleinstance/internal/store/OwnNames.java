package dev.singleinstance.internal.store;

import java.util.Optional;

/** The locks that the starter takes for its own needs, and whose they are. Part of the stored format. */
public final class OwnNames {

    private static final String DOOR = "lockStore:door:";
    private static final String LIMIT = "lockStore:limit:";

    private OwnNames() {}

    /** Where requests queue for a permit of that lock. */
    public static String doorOf(String lock) {
        return DOOR + lock;
    }

    public static boolean isDoor(String name) {
        return name.startsWith(DOOR);
    }

    /** The lock whose permits count a job's running keys or shards. */
    public static String limitOf(String job) {
        return LIMIT + job;
    }

    public static Optional<String> jobLimitedBy(String name) {
        return name.startsWith(LIMIT) ? Optional.of(name.substring(LIMIT.length())) : Optional.empty();
    }
}

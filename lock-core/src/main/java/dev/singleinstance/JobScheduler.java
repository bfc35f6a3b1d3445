package dev.singleinstance;

import java.util.Optional;
import java.util.stream.Stream;

/**
 * Schedules the keys of {@linkplain JobKey keyed jobs}, pauses jobs and runs them by hand. Inject it as a bean.
 * Schedules and pauses are kept in the store, so a call on one instance applies to all of them.
 *
 * <pre>{@code
 * scheduler.schedule("tenant-report", "acme", JobSchedule.cron("0 0 6 * * MON", ZoneId.of("Europe/Paris")));
 * scheduler.job("billing-run").runTick(Instant.parse("2026-03-01T02:00:00Z"));
 * }</pre>
 *
 * <p>In a transaction, a change of schedule takes effect with the commit, and not at all on a rollback. Reads, and the
 * results of {@link #unschedule} and {@link #scheduleIfAbsent}, go by what is committed at the call. In a read-only
 * transaction, or a callback after the commit, a change acts at once. On the SQL store, a serialization failure comes as
 * Spring's {@code ConcurrencyFailureException}. A call from {@code @PostConstruct} comes after Flyway and Liquibase.
 *
 * <p>The methods that work with keys wait for the store, and throw {@link LockStoreException} if it fails or does not
 * answer. They throw {@link IllegalArgumentException} if no instance has ever had a keyed job of that name, and for a
 * key that is blank, is over 512 characters or has half of a surrogate pair.
 */
public interface JobScheduler {

    /**
     * Stores a key's schedule, or replaces it. A cron or a period begins with its first tick after this call. Storing the same
     * schedule again changes nothing. It calls off a one-off of that key that is running or waits for a retry, unless
     * that run itself is the caller. A paused key stays paused. A one-off that is no later than the key's last tick
     * leaves the schedule as it is.
     *
     * @throws IllegalArgumentException for a cron that is malformed or never fires, and for a {@code once} that is
     *     older than {@code lock.steps.retention}
     */
    void schedule(String job, String key, JobSchedule schedule);

    /**
     * Like {@link #schedule}, but does nothing if the key has a schedule, or a finished one-off that is still remembered.
     * This is the call for start-up.
     *
     * @return whether the key had neither
     */
    default boolean scheduleIfAbsent(String job, String key, JobSchedule schedule) {
        boolean absent = scheduleOf(job, key).isEmpty();
        if (absent) {
            schedule(job, key, schedule);
        }
        return absent;
    }

    /**
     * Deletes a key's schedule, pause and history. No new run of it starts; one in progress goes on.
     *
     * @return whether the key had a schedule
     */
    boolean unschedule(String job, String key);

    /** Returns a key's schedule. It is empty if the key has none, or had a {@code once} schedule that is finished. */
    Optional<JobSchedule> scheduleOf(String job, String key);

    /** The keys that have a schedule, read from the store page by page as the stream is consumed. */
    Stream<String> keys(String job);

    /** Returns the handle of one key of a keyed job. */
    JobHandle job(String name, String key);

    /**
     * Finds a job by the name in its {@link SingleInstance}. Pausing a keyed job pauses all its keys.
     *
     * @throws IllegalArgumentException if this instance has no such job
     */
    JobHandle job(String name);
}

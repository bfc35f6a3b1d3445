package dev.singleinstance.internal.job.rules;

import dev.singleinstance.internal.job.schedule.ActiveTriggers;
import java.time.Duration;
import java.util.function.Function;

/**
 * What all jobs of an instance have in common.
 *
 * @param workers how many keys and shards run at once
 * @param retention how long a step, and a {@code once} that is over, are remembered
 * @param application the application's name, or empty
 * @param ownsJobs whether a job is refused if its record has another application's name
 * @param alone whether no other instance can share the store, as under a test's clock
 * @param schedules makes triggers from the description in a record, which may be of a schedule that no instance has now
 */
public record FleetSettings(
        Duration defaultTtl,
        Duration maxClockSkew,
        int workers,
        Duration retention,
        String application,
        boolean ownsJobs,
        boolean alone,
        Function<String, ActiveTriggers> schedules) {}

package dev.singleinstance.internal.job.run;

import dev.singleinstance.JobRunDetails;
import dev.singleinstance.JobRunEvent;
import java.util.Optional;

/**
 * How a firing ended.
 *
 * @param handedOver whether a shutdown stopped it and its tick goes on elsewhere, which is no cause for an alert
 * @param stopped whether it was stopped on purpose, which is none either
 */
public record RunDetails(
        JobRunEvent event,
        Optional<String> key,
        int shard,
        int attempt,
        boolean willRunAgain,
        boolean handedOver,
        boolean stopped)
        implements JobRunDetails {}

package dev.singleinstance.internal.job.run;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.lease.HeldLease;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.OwnNames;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A job's {@code maxConcurrent}: each run of a key or a shard holds a permit, of a lock with that many. */
record ConcurrencyLimit(LeaseManager leases, JobRegistry registry) {

    /** For a direct call or an outer aspect's retry, which nothing brings back. Workers leave the next free permit to it. */
    private static final Duration PATIENCE = Duration.ofSeconds(1);

    boolean appliesTo(JobId id) {
        return !id.isJob() && registry.jobOf(id).settings().maxConcurrent() > 0;
    }

    /** Empty if the limit is reached. */
    CompletableFuture<Optional<HeldLease>> take(JobId member, boolean waits) {
        JobSettings settings = registry.jobOf(member).settings();
        LockRequest terms = LockRequest.exclusive(member.job())
                .withPermits(settings.maxConcurrent())
                .withTtl(settings.request().ttl().orElse(leases.defaultTtl()));
        return leases.acquirePermit(OwnNames.limitOf(member.job()), terms, waits ? PATIENCE : Duration.ZERO);
    }

    /** How many of so many could start now. It only saves taking keys from the index in vain. */
    CompletableFuture<Integer> roomFor(Job job, int wanted) {
        int limit = job.settings().maxConcurrent();
        return limit == 0 || wanted == 0
                ? completedFuture(wanted)
                : leases.countFreePermits(OwnNames.limitOf(job.name()), limit)
                        .thenApply(free -> Math.min(free, wanted));
    }
}

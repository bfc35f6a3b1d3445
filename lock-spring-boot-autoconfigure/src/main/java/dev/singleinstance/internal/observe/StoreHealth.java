package dev.singleinstance.internal.observe;

import dev.singleinstance.internal.job.run.JobEngine;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/**
 * Up while the store grants and releases a lock, and no job has turned out to be another application's. On a Redis
 * Cluster that tests one node. On etcd each check adds two revisions, which the health endpoint's cache can limit.
 */
public final class StoreHealth implements HealthIndicator {

    private final JobEngine jobs;

    public StoreHealth(JobEngine jobs) {
        this.jobs = jobs;
    }

    @Override
    public Health health() {
        return jobs.illness()
                .map(why -> Health.down().withDetail("error", why))
                .orElseGet(Health::up)
                .build();
    }
}

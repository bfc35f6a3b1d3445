package dev.singleinstance.internal.job;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.lease.StoreCalls;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The jobs of this instance, by name. */
public final class Jobs {

    private final LeaseManager leases;
    private final StoreCalls calls;
    private final Timekeeper time;
    private final Duration maxSkew;
    private final Map<String, Job> byName = new ConcurrentHashMap<>();

    public Jobs(LeaseManager leases, StoreCalls calls, Timekeeper time, Duration maxSkew) {
        this.leases = leases;
        this.calls = calls;
        this.time = time;
        this.maxSkew = maxSkew;
    }

    public Job job(JobSettings settings) {
        return byName.computeIfAbsent(
                settings.request().name(), name -> new Job(settings, leases, calls, time, maxSkew));
    }
}

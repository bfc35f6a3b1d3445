package dev.singleinstance.internal.job;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.lease.StoreCalls;
import java.time.Duration;
import java.util.List;

/** What all jobs of an instance share. */
record Services(
        LeaseManager leases,
        StoreCalls calls,
        Timekeeper time,
        Duration maxSkew,
        ActiveRuns active,
        List<JobListener> listeners) {}

package com.example.billing;

import dev.singleinstance.JobKey;
import dev.singleinstance.JobSteps;
import dev.singleinstance.SingleInstance;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** A job for code that finds its tenant on the thread, as a routing {@code DataSource} does. */
@Component
class TenantExport {

    /** Stands in for the application's own holder, which a servlet filter would set for a request. */
    static final ThreadLocal<@Nullable String> TENANT = new ThreadLocal<>();

    private final JobSteps steps;
    private final JdbcClient jdbc;

    TenantExport(JobSteps steps, JdbcClient jdbc) {
        this.steps = steps;
        this.jdbc = jdbc;
    }

    @SingleInstance(name = "tenant-export")
    void export(@JobKey String tenant) {
        TENANT.set(tenant);
        try {
            steps.once("export", this::exportCurrentTenant);
        } finally {
            TENANT.remove();
        }
    }

    private void exportCurrentTenant() {
        jdbc.sql("insert into export values (?)").param(TENANT.get()).update();
    }
}

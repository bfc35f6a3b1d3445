package com.example.released;

import dev.singleinstance.JobSteps;
import dev.singleinstance.LockContext;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * The work of a run: the steps "first" and "second", which each add a row to the table {@code billed}. The table has no
 * unique key, so work that is done twice shows.
 */
class Billing {

    private final LockContext context;
    private final JobSteps steps;
    private final JdbcTemplate database;
    private final Journal journal;
    private final String instance;

    Billing(
            LockContext context,
            JobSteps steps,
            JdbcTemplate database,
            Journal journal,
            @Value("${lock.instance-id}") String instance) {
        this.context = context;
        this.steps = steps;
        this.database = database;
        this.journal = journal;
        this.instance = instance;
    }

    /** The part is the run's key or shard, or "-". */
    void bill(String job, String part) {
        bill(job, part, () -> {});
    }

    void bill(String job, String part, Runnable betweenSteps) {
        String tick = context.scheduledAt().map(Object::toString).orElse("-");
        journal.write("started", job, tick + " " + part + " " + context.attempt());
        step(job, tick, part, "first");
        betweenSteps.run();
        step(job, tick, part, "second");
    }

    String shard() {
        return context.shard() + "/" + context.shards();
    }

    private void step(String job, String tick, String part, String step) {
        // The shards of a tick share their steps, so each needs names of its own. Keys do not.
        steps.once(
                context.shard() + " " + step,
                () -> database.update("INSERT INTO billed VALUES (?, ?, ?, ?, ?)", job, tick, part, step, instance));
    }
}

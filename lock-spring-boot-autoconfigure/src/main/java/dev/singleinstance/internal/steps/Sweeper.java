package dev.singleinstance.internal.steps;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.sql.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/**
 * Deletes old markers, on the connection that has just committed a step. No other thread or connection is sure to reach
 * the same tenant's table.
 */
final class Sweeper {

    private static final Log log = LogFactory.getLog(Sweeper.class);

    private static final int BATCH = 500;

    /** Bounds the delay of one step. The next step goes on from there. */
    private static final int BATCHES_PER_STEP = 20;

    /** A peer that freezes in its own sweep keeps its rows locked, and must not hold up this run. */
    private static final int TIMEOUT_SECONDS = 5;

    private final Duration pause;
    private final Timekeeper time;
    private final Map<MarkerTable, Long> sweptAt = new ConcurrentHashMap<>();

    /** @param pause the least time between two sweeps of one table */
    Sweeper(Duration pause, Timekeeper time) {
        this.pause = pause;
        this.time = time;
    }

    /** Throws nothing, since the step has committed. */
    void sweepIfDue(MarkerTable table) {
        long now = time.nanoTime();
        Long last = sweptAt.get(table);
        boolean ourTurn = last == null
                ? sweptAt.putIfAbsent(table, now) == null
                : now - last >= pause.toNanos() && sweptAt.replace(table, last, now);
        try {
            if (ourTurn
                    && Boolean.TRUE.equals(table.database().jdbc().execute((ConnectionCallback<Boolean>)
                            connection -> sweep(table, connection)))) {
                sweptAt.remove(table);
            }
        } catch (RuntimeException e) {
            log.warn("Could not delete old markers from " + table.name() + ". A later step will try again.", e);
        }
    }

    /** True if there may be more. */
    private boolean sweep(MarkerTable table, Connection connection) throws SQLException {
        JdbcTemplate jdbc = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
        // On H2 a statement's time-out stays with the connection, and a wait for a lock ends by itself.
        if (table.database().dialect() != Dialect.H2) {
            jdbc.setQueryTimeout(TIMEOUT_SECONDS);
        }
        boolean autoCommit = connection.getAutoCommit();
        connection.setAutoCommit(false);
        try {
            // What a callback wrote after the step's commit must not share the fate of a batch.
            connection.commit();
            boolean more = true;
            for (int batch = 0; more && batch < BATCHES_PER_STEP; batch++) {
                more = deleteSome(table, jdbc);
                connection.commit();
            }
            return more;
        } catch (RuntimeException e) {
            connection.rollback();
            throw e;
        } finally {
            connection.setAutoCommit(autoCommit);
        }
    }

    /** Deletes markers that are old by both this clock and the database's. */
    private boolean deleteSome(MarkerTable table, JdbcTemplate jdbc) {
        long micros =
                requireNonNull(jdbc.queryForObject("SELECT " + table.database().dialect().now, Long.class));
        long cutoff = Math.min(time.now().getEpochSecond(), micros / 1_000_000);
        // By key, because on MySQL a DELETE of a range would also lock the gap where running steps insert.
        List<Object[]> old = jdbc.query(
                "SELECT tick_id, step FROM " + table.name() + " WHERE keep_until < ? ORDER BY keep_until LIMIT "
                        + BATCH,
                (row, number) -> new Object[] {row.getBytes(1), row.getBytes(2), cutoff},
                cutoff);
        jdbc.batchUpdate("DELETE FROM " + table.name() + " WHERE tick_id = ? AND step = ? AND keep_until < ?", old);
        return old.size() == BATCH;
    }
}

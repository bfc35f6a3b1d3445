package dev.singleinstance.internal.store.jdbc;

import dev.singleinstance.internal.Timekeeper;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Connects on another thread, since JDBC has no portable time-out for that. A connection that comes late is closed. */
final class TimedSource implements ConnectionSource {

    /** Attempts that a driver may keep waiting for a silent server. */
    private final Semaphore attempts = new Semaphore(16);

    private final ConnectionSource source;
    private final Duration timeout;
    private final Timekeeper time;

    TimedSource(ConnectionSource source, Duration timeout, Timekeeper time) {
        this.source = source;
        this.timeout = timeout;
        this.time = time;
    }

    @Override
    public Connection open() throws SQLException {
        if (!attempts.tryAcquire()) {
            throw new SQLException("earlier attempts to connect are still unanswered", "08001");
        }
        CompletableFuture<Connection> attempt = new CompletableFuture<>();
        time.offload(() -> {
            try {
                attempt.complete(source.open());
            } catch (SQLException | RuntimeException | LinkageError e) {
                attempt.completeExceptionally(e);
            }
        });
        // An attempt that never ends must not keep later ones from a server that has taken its place.
        var unused =
                attempt.copy().orTimeout(30, TimeUnit.SECONDS).whenComplete((opened, failure) -> attempts.release());
        try {
            return attempt.copy()
                    .orTimeout(timeout.toNanos(), TimeUnit.NANOSECONDS)
                    .join();
        } catch (CompletionException e) {
            var unusedLate = attempt.thenAccept(TimedSource::closeQuietly);

            throw e.getCause() instanceof SQLException refusal
                    ? refusal
                    : e.getCause() instanceof TimeoutException
                            ? new SQLException("no connection within " + timeout.toMillis() + " ms", "08001")
                            : new SQLException(String.valueOf(e.getCause()), "08001", e.getCause());
        }
    }

    static void closeQuietly(Connection connection) {
        try {
            connection.close();
        } catch (SQLException e) {
            // It is broken already.
        }
    }
}

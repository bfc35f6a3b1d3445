package dev.singleinstance.internal.store.jdbc;

import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.sql.Ddl;
import dev.singleinstance.internal.sql.Dialect;
import dev.singleinstance.internal.sql.SchemaMode;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The store's own connections. It opens them on demand, and checks the schema on the first. */
final class SessionPool {

    private static final List<String> TABLES = List.of(LockRows.TABLE, RecordRows.TABLE, HistoryRows.TABLE);

    /** A firewall may have forgotten a connection that has been idle for longer. */
    private static final long IDLE_NANOS = Duration.ofMinutes(1).toNanos();

    /** Attempts to connect that a driver may keep waiting for a silent server. */
    private final Semaphore attempts = new Semaphore(16);

    private final Deque<Session> idle = new ConcurrentLinkedDeque<>();
    private final Callable<Connection> connections;
    private final SchemaMode mode;
    private final Duration timeout;
    private final Timekeeper time;
    private volatile boolean hasSchema;

    SessionPool(Callable<Connection> connections, SchemaMode mode, Duration timeout, Timekeeper time) {
        this.connections = connections;
        this.mode = mode;
        this.timeout = timeout;
        this.time = time;
    }

    Session take() throws Exception {
        for (Session oldest = idle.peekLast();
                oldest != null && System.nanoTime() - oldest.usedAt > IDLE_NANOS;
                oldest = idle.peekLast()) {
            if (idle.remove(oldest)) {
                time.offload(oldest::close);
            }
        }
        Session last = idle.pollFirst();
        return last != null ? last : withSchema(open());
    }

    void giveBack(Session session) {
        session.usedAt = System.nanoTime();
        idle.addFirst(session);
    }

    /** When one has failed, the others are likely broken too, or lead to a server that is no longer the primary. */
    void closeIdle(Executor closer) {
        for (Session session = idle.pollFirst(); session != null; session = idle.pollFirst()) {
            closer.execute(session::close);
        }
    }

    /** On another thread, since JDBC has no portable time-out for this. A connection that comes late is closed. */
    private Session open() throws Exception {
        if (!attempts.tryAcquire()) {
            throw new TimeoutException("earlier attempts to connect are still unanswered");
        }
        CompletableFuture<Session> opened = new CompletableFuture<>();
        CompletableFuture<Boolean> over = new CompletableFuture<>();
        // An attempt that never ends must not keep later ones from a server that has taken its place.
        var unused = over.completeOnTimeout(false, 30, TimeUnit.SECONDS).thenRun(attempts::release);
        time.offload(() -> {
            try {
                Connection connection = connections.call();
                try {
                    if (!opened.complete(new Session(connection, timeout))) {
                        connection.close();
                    }
                } catch (SQLException | RuntimeException e) {
                    opened.completeExceptionally(e);
                    connection.close();
                }
            } catch (Exception | LinkageError e) {
                opened.completeExceptionally(e);
            } finally {
                over.complete(true);
            }
        });
        try {
            return opened.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof Exception cause ? cause : e;
        } catch (TimeoutException e) {
            if (opened.cancel(false)) {
                throw new TimeoutException("no connection within " + timeout.toMillis() + " ms");
            }
            return opened.join();
        }
    }

    private Session withSchema(Session session) throws SQLException {
        try {
            if (!hasSchema) {
                Optional<String> missing = missingTable(session);
                if (missing.isPresent()) {
                    create(session, missing.get());
                }
                hasSchema = true;
            }
            return session;
        } catch (SQLException | RuntimeException e) {
            session.close();
            throw e;
        }
    }

    private void create(Session session, String table) throws SQLException {
        Ddl ddl = new Ddl("store", session.dialect);
        String missing = "lock.store=jdbc needs the table " + table + ", which is missing";
        String fix = "Create it with the DDL in classpath:" + ddl.path();
        if (!mode.createsIn(String.valueOf(session.connection.getMetaData().getURL()))) {
            throw new SetupException(missing + ".", fix + ", or set lock.jdbc.initialize-schema=always.");
        }
        session.connection.setNetworkTimeout(Runnable::run, Ddl.TIMEOUT_SECONDS * 1000);
        try {
            ddl.run(session.connection);
        } catch (SQLException e) {
            if (missingTable(session).isPresent()) {
                throw new SetupException(
                        missing + ", and lock.jdbc.initialize-schema could not create it: " + e.getMessage() + ".",
                        fix + ".");
            }
        }
        session.restoreTimeout();
    }

    private static Optional<String> missingTable(Session session) throws SQLException {
        for (String table : TABLES) {
            try (Statement select = session.connection.createStatement()) {
                select.execute("SELECT 1 FROM " + table + " WHERE 1 = 0");
            } catch (SQLException e) {
                if (Dialect.isMissingTable(e)) {
                    return Optional.of(table);
                }
                if (!table.equals(HistoryRows.TABLE) || !HistoryRows.isDenied(e)) {
                    throw e;
                }
            }
        }
        return Optional.empty();
    }
}

package dev.singleinstance.internal.store.jdbc;

import dev.singleinstance.internal.Alarm;
import dev.singleinstance.internal.Timekeeper;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** One connection, which calls take turns on. It is closed after a minute without one. */
final class KeptConnection implements Connections {

    private static final long IDLE_NANOS = Duration.ofMinutes(1).toNanos();

    private final ConnectionSource source;
    private final Timekeeper time;
    private final Alarm idle;
    private final ReentrantLock turn = new ReentrantLock(true);
    private @Nullable Connection kept;
    private long usedAt;

    KeptConnection(ConnectionSource source, Timekeeper time) {
        this.source = source;
        this.time = time;
        this.idle = new Alarm(time, time::offload, () -> closeIfIdleFor(IDLE_NANOS));
    }

    @Override
    public <T> T with(Work<T> work) throws SQLException {
        turn.lock();
        try {
            kept = kept == null ? source.open() : kept;
            return work.on(kept);
        } catch (SQLException e) {
            if (SqlErrors.spoilsConnection(e)) {
                close();
            }
            throw e;
        } finally {
            usedAt = time.nanoTime();
            idle.ringBy(usedAt + IDLE_NANOS);
            turn.unlock();
        }
    }

    @Override
    public void disconnect() {
        closeIfIdleFor(0);
    }

    private void closeIfIdleFor(long nanos) {
        if (turn.tryLock()) {
            try {
                if (time.nanoTime() - usedAt >= nanos) {
                    close();
                }
            } finally {
                turn.unlock();
            }
        }
    }

    private void close() {
        Optional.ofNullable(kept).ifPresent(TimedSource::closeQuietly);
        kept = null;
    }
}

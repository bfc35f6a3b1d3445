package dev.singleinstance.internal.store.etcd;

import dev.singleinstance.internal.Timekeeper;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The member in use. When it fails, the next endpoint gets a new connection, so there is never a back-off to sit out. */
final class Members implements AutoCloseable {

    private final EtcdSettings settings;
    private final Duration timeout;
    private final Timekeeper time;
    private final Set<Member> open = ConcurrentHashMap.newKeySet();
    private @Nullable Member current;
    private int turn;
    private long connectedAt;
    private boolean closed;

    Members(EtcdSettings settings, Duration timeout, Timekeeper time) {
        this.settings = settings;
        this.timeout = timeout;
        this.time = time;
        // Loads gRPC now, and not later on the watchdog's thread.
        var unused = current();
    }

    synchronized Member current() {
        if (current == null) {
            current = new Member(settings.endpoints().get(turn), settings);
            open.add(current);
            connectedAt = time.nanoTime();
            if (closed) {
                close();
            }
        }
        return current;
    }

    /** A renewal's time-out can be shorter than a handshake, which would then never get to finish. */
    synchronized void gaveUpOn(Member slow) {
        if (slow.isReady() || time.nanoTime() - connectedAt > timeout.toNanos()) {
            reconnect(slow, true);
        }
    }

    /** On the same member, this renews a login that has expired. Steps under way get their time to finish. */
    synchronized void reconnect(Member failed, boolean elsewhere) {
        if (!failed.equals(current)) {
            return;
        }
        current = null;
        turn = (turn + (elsewhere ? 1 : 0)) % settings.endpoints().size();
        time.schedule(timeout, () -> {
            failed.close();
            open.remove(failed);
        });
    }

    @Override
    public synchronized void close() {
        closed = true;
        open.forEach(Member::close);
        open.clear();
    }
}

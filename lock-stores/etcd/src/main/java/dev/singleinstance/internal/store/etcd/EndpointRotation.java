package dev.singleinstance.internal.store.etcd;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.SilenceDetector;
import io.netty.handler.ssl.SslContext;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The member in use. When it fails, the next endpoint gets a new connection, so there is never a back-off to sit out. */
final class EndpointRotation implements AutoCloseable {

    private final Duration timeout;
    private final Timekeeper time;
    private final Set<EtcdConnection> open = ConcurrentHashMap.newKeySet();
    private final SilenceDetector cluster = new SilenceDetector();
    private final Map<URI, Long> failedAt = new ConcurrentHashMap<>();
    private volatile EtcdSettings settings;
    private @Nullable EtcdConnection current;
    private int turn;
    private long connectedAt;
    private boolean closed;

    EndpointRotation(EtcdSettings settings, Duration timeout, Timekeeper time) {
        this.settings = settings;
        this.timeout = timeout;
        this.time = time;
        // Loads gRPC now, and not later on the watchdog's thread.
        var unused = current();
    }

    synchronized EtcdConnection current() {
        if (current == null) {
            current = new EtcdConnection(settings.endpoints().get(turn), settings, cluster);
            open.add(current);
            connectedAt = time.nanoTime();
            if (closed) {
                close();
            }
        }
        return current;
    }

    /** Whether a call was given up in silence, and every endpoint has failed since the last reply from any. */
    boolean areSilent() {
        return cluster.isSilent()
                && settings.endpoints().stream()
                        .map(failedAt::get)
                        .allMatch(failed -> failed != null && !cluster.hasRepliedSince(failed));
    }

    /** Moves on from a member that was silent, and stays with one that was only slow. */
    synchronized void gaveUpOn(EtcdConnection slow, long sentAt) {
        if (!slow.silence().gaveUpInSilence(sentAt)) {
            return;
        }
        cluster.gaveUpInSilence(sentAt);
        failedAt.put(slow.endpoint(), System.nanoTime());
        // A renewal's time-out can be shorter than a handshake, which would then never get to finish.
        if (slow.isReady() || time.nanoTime() - connectedAt > timeout.toNanos()) {
            reconnect(slow, true);
        }
    }

    /** On the same member, this repeats a login that has failed. Operations under way get their time to finish. */
    synchronized void reconnect(EtcdConnection failed, boolean elsewhere) {
        if (!failed.equals(current)) {
            return;
        }
        if (elsewhere) {
            failedAt.put(failed.endpoint(), System.nanoTime());
        }
        current = null;
        turn = (turn + (elsewhere ? 1 : 0)) % settings.endpoints().size();
        time.schedule(timeout, () -> {
            failed.close();
            open.remove(failed);
        });
    }

    /** The next operation makes a new connection, with these certificates. */
    synchronized void useTls(SslContext tls) {
        settings = new EtcdSettings(settings.endpoints(), Optional.of(tls), settings.user(), settings.password());
        if (current != null) {
            reconnect(current, false);
        }
    }

    /** Returns once every socket has closed. The next operation connects again. */
    void disconnect() {
        // Outside the monitor, which gRPC's thread needs in order to fail the calls under way.
        closeAll().forEach(EtcdConnection::awaitClosed);
    }

    @Override
    public synchronized void close() {
        closed = true;
        var unused = closeAll();
    }

    private synchronized List<EtcdConnection> closeAll() {
        List<EtcdConnection> all = List.copyOf(open);
        open.clear();
        if (!closed) {
            current = null;
        }
        all.forEach(EtcdConnection::close);
        return all;
    }
}

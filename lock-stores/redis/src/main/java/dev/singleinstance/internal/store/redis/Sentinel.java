package dev.singleinstance.internal.store.redis;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.internal.Alarm;
import dev.singleinstance.internal.Timekeeper;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Watches one Sentinel, and passes on which server it takes for the primary. Its events only say when to ask again. */
final class Sentinel {

    record Address(String host, int port) {}

    /**
     * What a Sentinel believes.
     *
     * @param epoch rises with each failover, so the highest is the newest
     * @param primary while promoting, the replica that was chosen, or null before the choice
     * @param promoting whether it leads a failover whose replica may be turning into a primary at this moment
     */
    record View(long epoch, @Nullable Address primary, boolean promoting) {}

    /** How often things are looked at again during a promotion, whose stages are 50 to 100 ms apart. */
    static final Duration SOON = Duration.ofMillis(20);

    private static final Duration ROUTINE = Duration.ofSeconds(1);
    /** A promotion is confirmed in about a second. One that is stuck must not stop all locks for its minutes of time-out. */
    private static final Duration LONGEST_PROMOTION = Duration.ofSeconds(3);

    private static final List<String> EVENTS = List.of("+elected-leader", "+switch-master");
    private static final Set<String> PROMOTING = Set.of("select_slave", "send_slaveof_noone", "wait_promotion");
    private static final Log log = LogFactory.getLog(Sentinel.class);

    private final String group;
    private final Node node;
    private final Duration timeout;
    private final Timekeeper time;
    private final Runnable onAnswer;
    private final Alarm alarm;
    private final AtomicLong questions = new AtomicLong();
    private final AtomicBoolean warned = new AtomicBoolean();
    private volatile @Nullable NodeConnection subscribed;
    private volatile @Nullable View view;
    private volatile boolean stopped;
    private long newestAnswered;
    private @Nullable Long promotingSince;

    Sentinel(String group, Node node, Duration timeout, Timekeeper time, Runnable onAnswer) {
        this.group = group;
        this.node = node;
        this.timeout = timeout;
        this.time = time;
        this.onAnswer = onAnswer;
        this.alarm = new Alarm(time, this::askAgain);
    }

    /** Empty while it does not answer. */
    Optional<View> view() {
        return Optional.ofNullable(view);
    }

    /** Completes once {@link #view} shows the answer. From then on it goes on asking by itself. */
    CompletableFuture<?> ask() {
        long question = questions.incrementAndGet();
        CompletableFuture<View> answer =
                DirectExchange.run(new Topology.Single(node), "", ConnectionRole.COMMANDS, this::read);
        time.schedule(timeout, () -> answer.cancel(false));
        subscribe();
        return answer.whenComplete((next, failure) -> {
            adopt(question, next);
            onAnswer.run();
            alarm.ringBy(time.nanoTime() + (failure == null && next.promoting() ? SOON : ROUTINE).toNanos());
        });
    }

    void stop() {
        stopped = true;
    }

    private void askAgain() {
        if (!stopped) {
            var unused = ask();
        }
    }

    private synchronized void adopt(long question, @Nullable View answer) {
        if (question > newestAnswered) {
            newestAnswered = question;
            view = answer;
        }
    }

    /** The epoch is read before the address, so that an old address never comes with a new epoch. */
    private CompletableFuture<View> read(Exchange sentinel) {
        return ErrorReply.optional(sentinel.send("SENTINEL", "MASTER", group)).thenCompose(reply -> {
            Map<String, String> state = entries(reply).stream().findFirst().orElse(Map.of());
            long epoch = Long.parseLong(state.getOrDefault("config-epoch", "0"));
            return waitsFor(PROMOTING.contains(state.getOrDefault("failover-state", "")))
                    ? ErrorReply.optional(sentinel.send("SENTINEL", "REPLICAS", group))
                            .thenApply(replicas -> new View(epoch, chosenOf(replicas), true))
                    : sentinel.send("SENTINEL", "GET-MASTER-ADDR-BY-NAME", group)
                            .thenApply(address -> new View(epoch, addressOf(address.values()), false));
        });
    }

    private synchronized boolean waitsFor(boolean promotion) {
        if (!promotion) {
            promotingSince = null;
            return false;
        }
        if (promotingSince == null) {
            promotingSince = time.nanoTime();
        }
        return time.nanoTime() - promotingSince < LONGEST_PROMOTION.toNanos();
    }

    private void subscribe() {
        var unused = node.connection(ConnectionRole.MESSAGES).thenAccept(connection -> {
            if (!connection.equals(subscribed)) {
                subscribed = connection;
                EVENTS.forEach(event -> listen(connection, event));
            }
        });
    }

    private void listen(NodeConnection connection, String event) {
        var unused = connection.subscribe(event, message -> askAgain()).whenComplete((listening, failure) -> {
            if (failure == null) {
                // The event may have come just before.
                askAgain();
            } else if (ErrorReply.isUnavailable(ErrorReply.of(failure)) && warned.compareAndSet(false, true)) {
                time.log(() -> log.warn("A Sentinel denies the subscription to its events, so locks follow a failover "
                        + "up to a second late, and can be lost in it. Allow +subscribe and allchannels there."));
            }
        });
    }

    private Address addressOf(List<String> hostAndPort) {
        if (hostAndPort.isEmpty()) {
            throw new IllegalStateException("Sentinel knows no primary named " + quote(group));
        }
        return new Address(hostAndPort.get(0), Integer.parseInt(hostAndPort.get(1)));
    }

    private @Nullable Address chosenOf(Reply replicas) {
        return entries(replicas).stream()
                .filter(replica -> replica.getOrDefault("flags", "").contains("promoted"))
                .map(replica -> addressOf(List.of(replica.get("ip"), replica.get("port"))))
                .findAny()
                .orElse(null);
    }

    /** The reply is a flat list of fields and values, in which each server begins with its name. */
    private static List<Map<String, String>> entries(Reply reply) {
        List<Map<String, String>> entries = new ArrayList<>();
        List<String> values = reply.values();
        for (int i = 0; i + 1 < values.size(); i += 2) {
            if (i == 0 || values.get(i).equals("name")) {
                entries.add(new HashMap<>());
            }
            entries.get(entries.size() - 1).put(values.get(i), values.get(i + 1));
        }
        return entries;
    }
}

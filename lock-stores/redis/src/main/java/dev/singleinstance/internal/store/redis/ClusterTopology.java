package dev.singleinstance.internal.store.redis;

import dev.singleinstance.internal.Timekeeper;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode.NodeFlag;
import io.lettuce.core.internal.HostAndPort;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The slot map of a Cluster. We route by ourselves because {@code WAIT} must follow its write on one socket, and because
 * one dead node must cost only its own connection. A wrong map is safe: the server redirects.
 */
final class ClusterTopology implements Topology {

    private static final Duration ROUTINE_REFRESH = Duration.ofSeconds(10);
    private static final Duration SHORTEST_GAP = Duration.ofMillis(200);
    private static final int NODES_ASKED = 3;

    private final Connector connector;
    private final RedisURI template;
    private final Function<RedisURI, Node> nodeFactory;
    private final Timekeeper time;
    private final Duration timeout;
    private final List<Node> seeds = new ArrayList<>();
    private final Map<String, Node> nodes = new ConcurrentHashMap<>();
    private final AtomicBoolean refreshing = new AtomicBoolean();

    private volatile boolean closed;
    private volatile @Nullable Node[] owners = new Node[SlotHash.SLOT_COUNT];

    ClusterTopology(
            List<RedisURI> addresses,
            Connector connector,
            Function<RedisURI, Node> nodeFactory,
            Duration timeout,
            Timekeeper time) {
        this.connector = connector;
        this.template = addresses.get(0);
        this.nodeFactory = nodeFactory;
        this.timeout = timeout;
        this.time = time;
        addresses.forEach(address -> seeds.add(node(address.getHost(), address.getPort())));
        refreshRoutinely();
    }

    @Override
    public @Nullable Node nodeFor(String key) {
        return owners[Transport.slotOf(key)];
    }

    @Override
    public CompletableFuture<Node> anyNode() {
        List<Node> all = primaries();
        List<Node> answering =
                all.stream().filter(node -> !node.silence().isSilent()).toList();
        CompletableFuture<Node> first = new CompletableFuture<>();
        CompletableFuture<?>[] attempts = (answering.isEmpty() ? all : answering)
                .stream()
                        .map(node -> node.connection(ConnectionRole.COMMANDS).thenRun(() -> first.complete(node)))
                        .toArray(CompletableFuture<?>[]::new);
        var unused = CompletableFuture.allOf(attempts).exceptionally(failure -> {
            first.completeExceptionally(failure);
            return null;
        });
        return first;
    }

    @Override
    public List<Node> primaries() {
        List<Node> known =
                Stream.of(owners).flatMap(Stream::ofNullable).distinct().toList();
        return known.isEmpty() ? seeds : known;
    }

    @Override
    public Node nodeAt(String address, Node sender) {
        // A node that does not know how clients reach it leaves the host out, and means the one that it was called at.
        HostAndPort target =
                HostAndPort.parseCompat(address.lastIndexOf(':') == 0 ? hostOf(sender) + address : address);
        return node(target.getHostText(), target.getPort());
    }

    /** Asks several nodes, since any one may be dead or behind, and believes the highest epoch among their answers. */
    @Override
    public void refresh() {
        if (!refreshing.compareAndSet(false, true)) {
            return;
        }
        time.schedule(SHORTEST_GAP, () -> refreshing.set(false));
        List<Node> candidates = new ArrayList<>(nodes.values());
        Collections.shuffle(candidates);
        AtomicLong newestEpoch = new AtomicLong(-1);
        for (Node node : candidates.subList(0, Math.min(NODES_ASKED, candidates.size()))) {
            CompletableFuture<Reply> view = DirectExchange.run(
                    new Single(node), "", ConnectionRole.COMMANDS, redis -> redis.send("CLUSTER", "NODES"));
            time.schedule(timeout, () -> view.cancel(false));
            var unused = view.thenAcceptAsync(
                    reply -> adopt(ClusterPartitionParser.parse(reply.text().orElseThrow()), newestEpoch),
                    time::offload);
        }
    }

    @Override
    public void close() {
        closed = true;
    }

    private void refreshRoutinely() {
        if (!closed) {
            time.schedule(ROUTINE_REFRESH, this::refreshRoutinely);
            refresh();
        }
    }

    private synchronized void adopt(Partitions view, AtomicLong newestEpoch) {
        long epoch =
                view.stream().mapToLong(RedisClusterNode::getConfigEpoch).max().orElse(0);
        if (epoch <= newestEpoch.get()) {
            return;
        }
        newestEpoch.set(epoch);
        @Nullable Node[] next = new Node[SlotHash.SLOT_COUNT];
        Set<Node> known = new HashSet<>(seeds);
        for (RedisClusterNode member : view) {
            // A node that has met no other does not know its own address; it is one of the seeds.
            if (member.getUri() != null && !member.is(NodeFlag.NOADDR)) {
                Node node = node(member.getUri().getHost(), member.getUri().getPort());
                known.add(node);
                member.forEachSlot(slot -> next[slot] = node);
            }
        }
        owners = next;
        nodes.values().stream().filter(node -> !known.contains(node)).forEach(Node::retireConnections);
        nodes.values().retainAll(known);
    }

    private Node node(String host, int port) {
        return nodes.computeIfAbsent(host + ":" + port, key -> {
            RedisURI address = connector.copy(template);
            address.setHost(host);
            address.setPort(port);
            return nodeFactory.apply(address);
        });
    }

    private String hostOf(Node node) {
        return nodes.entrySet().stream()
                .filter(entry -> entry.getValue().equals(node))
                .map(entry -> entry.getKey().substring(0, entry.getKey().lastIndexOf(':')))
                .findFirst()
                .orElseGet(template::getHost);
    }
}

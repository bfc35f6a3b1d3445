package dev.singleinstance.internal.store.redis;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;

/** The fast path: Lettuce connections of our own, to the servers of the application's factory. */
final class LettuceTransport implements Transport {

    private final Deployment deployment;
    private final Duration timeout;
    private final Connector connector;
    private final CompletableFuture<Boolean> reached = new CompletableFuture<>();
    private final Topology topology;

    LettuceTransport(Deployment deployment, Duration timeout, Timekeeper time) {
        this.deployment = deployment;
        this.timeout = timeout;
        this.connector = new Connector(deployment.client(), timeout, time);
        this.topology = deployment.isCluster()
                ? new ClusterTopology(
                        deployment.addresses(), connector, address -> node(List.of(address)), timeout, time)
                : new Topology.Single(node(deployment.addresses()));
    }

    @Override
    public CompletableFuture<?> connect() {
        var unused = topology.anyNode().thenCompose(node -> node.connection(ConnectionRole.COMMANDS));
        return reached;
    }

    @Override
    public <T> CompletableFuture<T> run(
            String key, ConnectionRole role, Function<Exchange, CompletableFuture<T>> operation) {
        return DirectExchange.run(topology, key, role, operation);
    }

    @Override
    public <T> CompletableFuture<List<T>> runOnEachPrimary(Function<Exchange, CompletableFuture<T>> operation) {
        return Futures.all(
                topology.primaries().stream()
                        .map(node ->
                                DirectExchange.run(new Topology.Single(node), "", ConnectionRole.COMMANDS, operation))
                        .toList(),
                Function.identity());
    }

    /** A Cluster passes each message on to all its nodes. */
    @Override
    public CompletableFuture<BooleanSupplier> subscribe(String channel, Consumer<String> listener, Runnable ended) {
        return topology.anyNode()
                .thenCompose(node -> node.connection(ConnectionRole.MESSAGES))
                .thenCompose(connection -> connection.subscribe(channel, listener))
                .thenApply(connection -> connection::isUsable);
    }

    @Override
    public boolean isCluster() {
        return deployment.isCluster();
    }

    @Override
    public OptionalInt nodeOf(String key) {
        Node owner = topology.nodeFor(key);
        return owner == null ? OptionalInt.empty() : OptionalInt.of(owner.hashCode() & Integer.MAX_VALUE);
    }

    @Override
    public boolean isSilent(String key) {
        return topology.isSilent(key);
    }

    @Override
    public boolean isCurrent() {
        return deployment.isCurrent() && connector.canConnect();
    }

    @Override
    public void close() {
        topology.close();
        connector.close();
    }

    private Node node(List<RedisURI> addresses) {
        return new Node(
                role -> connector
                        .connectToPrimary(addresses, deployment.mayNameAReplica(), role)
                        .thenApply(connection -> {
                            reached.complete(true);
                            return connection;
                        }),
                timeout);
    }
}

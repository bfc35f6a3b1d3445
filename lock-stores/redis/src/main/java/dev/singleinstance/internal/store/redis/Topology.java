package dev.singleinstance.internal.store.redis;

import dev.singleinstance.internal.store.RefusedException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Knows which server has a key. */
interface Topology {

    /** Null until a Cluster has said who has the key's slot. */
    @Nullable
    Node nodeFor(String key);

    /** For a call that any node can take or redirect: one that is not silent and has connected, if there is a choice. */
    CompletableFuture<Node> anyNode();

    /** The node that a redirection names, as {@code host:port}. */
    Node nodeAt(String address, Node sender);

    List<Node> primaries();

    /** Asks in the background who has which key, since an operation failed or was redirected. */
    default void refresh() {}

    /** Ends whatever runs in the background. */
    default void close() {}

    default boolean isSilent(String key) {
        Node owner = nodeFor(key);
        return owner != null
                ? owner.silence().isSilent()
                : primaries().stream().allMatch(node -> node.silence().isSilent());
    }

    record Single(Node node) implements Topology {

        @Override
        public Node nodeFor(String key) {
            return node;
        }

        @Override
        public CompletableFuture<Node> anyNode() {
            return CompletableFuture.completedFuture(node);
        }

        @Override
        public List<Node> primaries() {
            return List.of(node);
        }

        @Override
        public Node nodeAt(String address, Node sender) {
            throw new RefusedException("This Redis is part of a Cluster. Set spring.data.redis.cluster.nodes.");
        }
    }
}

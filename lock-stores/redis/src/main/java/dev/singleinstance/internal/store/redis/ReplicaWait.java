package dev.singleinstance.internal.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.store.RefusedException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The {@code WAIT}s of one connection. Each blocks the connection, so there is one at a time, and it answers for every
 * write that came before it.
 */
final class ReplicaWait {

    private final NodeConnection connection;
    private final Duration patience;
    private CompletableFuture<?> last = completedFuture(true);
    private @Nullable CompletableFuture<?> unsent;

    ReplicaWait(NodeConnection connection, Duration patience) {
        this.connection = connection;
        this.patience = patience;
    }

    /** To be called once the write has been answered. */
    CompletableFuture<?> await(int replicas) {
        CompletableFuture<Boolean> next = new CompletableFuture<>();
        CompletableFuture<?> previous;
        synchronized (this) {
            if (unsent != null) {
                return unsent;
            }
            previous = last;
            last = next;
            unsent = next;
        }
        var unused = previous.whenComplete((value, failure) -> send(replicas, next));
        return next;
    }

    private void send(int replicas, CompletableFuture<Boolean> result) {
        synchronized (this) {
            unsent = null;
        }
        String millis = Long.toString(Math.max(1, patience.toMillis()));
        var unused = connection
                .send(List.of("WAIT", Integer.toString(replicas), millis))
                .whenComplete((reply, failure) -> {
                    if (failure != null) {
                        result.completeExceptionally(explained(failure, replicas));
                    } else if (reply.number() >= replicas) {
                        result.complete(true);
                    } else {
                        // The replicas may have followed a new primary, which a new connection would find.
                        connection.retire();
                        result.completeExceptionally(new RefusedException(reply.number()
                                + " replicas confirmed the write, and lock.redis.min-replicas is " + replicas));
                    }
                });
    }

    private static Throwable explained(Throwable failure, int replicas) {
        String error = ErrorReply.of(failure);
        return ErrorReply.isUnavailable(error)
                ? new RefusedException(
                        "lock.redis.min-replicas is " + replicas + ", but Redis refuses the WAIT that this needs ("
                                + error + "). Allow +wait, or remove the property if the server has no WAIT.")
                : failure;
    }
}

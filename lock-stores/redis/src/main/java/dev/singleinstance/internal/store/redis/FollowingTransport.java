package dev.singleinstance.internal.store.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The transport for the application's factory as it is now. The first operation after a refresh or a restart opens a new
 * one. If that leads to a Redis with other data, each held lock is lost at its next renewal.
 */
final class FollowingTransport implements Transport {

    private record Open(Object target, Transport transport) {}

    private final Supplier<ApplicationFactory> factories;
    private final TransportChoice choice;
    private final CompletableFuture<Boolean> reached = new CompletableFuture<>();
    private final AtomicReference<CompletableFuture<Transport>> reopening;
    private volatile @Nullable Open open;
    private boolean closed;

    /** The supplier may block, since it may have to make the bean anew. */
    FollowingTransport(Supplier<ApplicationFactory> factories, TransportChoice choice) {
        this.factories = factories;
        this.choice = choice;
        this.reopening = new AtomicReference<>(completedFuture(follow(factories.get())));
    }

    /** Like {@code thenCompose}, but cancelling the result cancels the second part, or keeps it from starting. */
    static <A, T> CompletableFuture<T> after(CompletableFuture<A> first, Function<A, CompletableFuture<T>> second) {
        CompletableFuture<T> outcome = new CompletableFuture<>();
        var unused = first.thenCompose(value -> {
                    CompletableFuture<T> part = outcome.isDone() ? outcome : second.apply(value);
                    var unusedToo = outcome.whenComplete((ended, failure) -> part.cancel(false));
                    return part;
                })
                .whenComplete((value, failure) -> {
                    if (failure == null) {
                        outcome.complete(value);
                    } else {
                        outcome.completeExceptionally(failure);
                    }
                });
        return outcome;
    }

    @Override
    public CompletableFuture<?> connect() {
        return reached;
    }

    @Override
    public <T> CompletableFuture<T> run(
            String key, ConnectionRole role, Function<Exchange, CompletableFuture<T>> operation) {
        return onCurrent(transport -> transport.run(key, role, operation));
    }

    @Override
    public <T> CompletableFuture<List<T>> runOnEachPrimary(Function<Exchange, CompletableFuture<T>> operation) {
        return onCurrent(transport -> transport.runOnEachPrimary(operation));
    }

    @Override
    public CompletableFuture<BooleanSupplier> subscribe(String channel, Consumer<String> listener, Runnable ended) {
        return onCurrent(transport -> transport.subscribe(channel, listener, ended));
    }

    @Override
    public boolean isCluster() {
        Open last = open;
        return last != null && last.transport().isCluster();
    }

    @Override
    public OptionalInt nodeOf(String key) {
        Open last = open;
        return last == null ? OptionalInt.empty() : last.transport().nodeOf(key);
    }

    @Override
    public boolean isSilent(String key) {
        Open last = open;
        return last != null && last.transport().isCurrent() && last.transport().isSilent(key);
    }

    synchronized void disconnect() {
        Open last = open;
        open = null;
        if (last != null) {
            last.transport().close();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        disconnect();
    }

    private <T> CompletableFuture<T> onCurrent(Function<Transport, CompletableFuture<T>> call) {
        Open last = open;
        return last != null && last.transport().isCurrent() ? call.apply(last.transport()) : after(reopen(), call);
    }

    /** Operations share an attempt that is under way, so that a slow one holds one thread. */
    private CompletableFuture<Transport> reopen() {
        CompletableFuture<Transport> last = requireNonNull(reopening.get());
        CompletableFuture<Transport> next = new CompletableFuture<>();
        return last.isDone() && reopening.compareAndSet(last, next)
                ? next.completeAsync(() -> follow(factories.get()), choice.time()::offload)
                : requireNonNull(reopening.get());
    }

    private synchronized Transport follow(ApplicationFactory factory) {
        if (closed) {
            throw new IllegalStateException("the application has shut down");
        }
        Open last = open;
        // At shutdown the factory stops before the beans that may still release a lock are destroyed.
        if (last != null
                && (last.transport().isCurrent() || (factory.stopped() && factory.target() == last.target()))) {
            return last.transport();
        }
        Transport next = choice.open(factory);
        open = new Open(factory.target(), next);
        if (last != null) {
            choice.time().offload(last.transport()::close);
        }
        var unused = next.connect().thenRun(() -> reached.complete(true));
        return next;
    }
}

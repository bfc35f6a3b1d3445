package dev.singleinstance.internal.transaction;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.aspect.Hold;
import dev.singleinstance.internal.aspect.ReactiveCall;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * A reactive transaction in which guarded methods are called. It keeps their locks until it completes, and does not commit
 * if one is lost.
 */
public final class CallersTransaction implements TransactionSynchronization {

    /**
     * The holds that a transaction keeps and no call is using. One call at a time may take each, so that calls side by side
     * still exclude each other. By context, which a transaction shares with those that suspend it.
     */
    private static final Map<TransactionContext, Map<Hold.Key, Hold>> idleByContext =
            Collections.synchronizedMap(new WeakHashMap<>());

    private final Map<Hold.Key, Hold> idle;
    private final Timekeeper time;
    private final Set<Hold> kept = new HashSet<>();
    private boolean completed;

    private CallersTransaction(TransactionContext context, Timekeeper time) {
        this.idle = idleByContext.computeIfAbsent(context, key -> new ConcurrentHashMap<>());
        this.time = time;
    }

    /** To be called on subscription. By the time of the grant, the transaction may be too far gone to call us back. */
    public static Optional<CallersTransaction> in(ContextView view, Timekeeper time) {
        TransactionContext context = view.getOrDefault(TransactionContext.class, null);
        Set<TransactionSynchronization> registered = context == null ? null : context.getSynchronizations();
        if (context == null || registered == null || !context.isActualTransactionActive()) {
            return Optional.empty();
        }
        return among(registered).findFirst().or(() -> {
            CallersTransaction first = new CallersTransaction(context, time);
            registered.add(first);
            return Optional.of(first);
        });
    }

    static Stream<CallersTransaction> among(Collection<TransactionSynchronization> synchronizations) {
        return synchronizations.stream()
                .filter(CallersTransaction.class::isInstance)
                .map(CallersTransaction.class::cast);
    }

    public synchronized void keep(Hold hold) {
        if (!completed && !kept.contains(hold) && hold.retain()) {
            kept.add(hold);
        }
    }

    public void offer(Hold hold) {
        idle.put(hold.key(), hold);
    }

    public Optional<Hold> takeIdle(Hold.Key key) {
        return Optional.ofNullable(idle.remove(key));
    }

    synchronized void ensureHeld() {
        kept.forEach(hold -> hold.lease().ensureHeld());
    }

    /** The only check under a transaction manager that lacks the {@link ReactiveCommitCheck}. */
    @Override
    public Mono<Void> beforeCommit(boolean readOnly) {
        return Mono.fromRunnable(this::ensureHeld);
    }

    @Override
    public Mono<Void> afterCompletion(int status) {
        List<Hold> holds;
        synchronized (this) {
            completed = true;
            holds = List.copyOf(kept);
            kept.clear();
        }
        return ReactiveCall.after(Hold.leaveAll(holds, false), time);
    }
}

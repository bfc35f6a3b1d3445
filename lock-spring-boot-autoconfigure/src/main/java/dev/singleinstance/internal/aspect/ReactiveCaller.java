package dev.singleinstance.internal.aspect;

import dev.singleinstance.LockContext;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.scheduling.ReactiveMethods;
import dev.singleinstance.internal.transaction.CallersTransaction;
import io.micrometer.observation.Observation;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** What a subscription finds in Reactor's context, or else on the thread that subscribes, and what it leaves there. */
public final class ReactiveCaller implements Caller {

    private record Calls(List<CallContext> innermostFirst) {}

    private final List<CallContext> calls;
    private final Optional<CallersTransaction> transaction;
    private final Set<Hold> reentered = ConcurrentHashMap.newKeySet();

    ReactiveCaller(ContextView context, Timekeeper time) {
        this.calls = callsIn(context);
        this.transaction = CallersTransaction.in(context, time);
    }

    /** The guarded calls that a subscription is part of, innermost first. */
    public static List<CallContext> callsIn(ContextView context) {
        return context.<Calls>getOrEmpty(Calls.class).map(Calls::innermostFirst).orElse(List.of());
    }

    @Override
    public Optional<Hold> reenter(LockManager locks, LockRequest request) {
        List<Hold.Key> keys = Hold.Key.forReentry(locks, request.name());
        Optional<Hold> outer = holds().stream()
                .filter(hold -> keys.contains(hold.key()) && hold.reenter(request))
                .findFirst()
                .or(() -> THREAD.reenter(locks, request));
        outer.ifPresent(reentered::add);
        return outer.or(() -> transaction
                .flatMap(callers -> callers.takeIdle(new Hold.Key(locks, request.name())))
                .filter(hold -> hold.reenter(request)));
    }

    @Override
    public void giveBack(Hold hold) {
        if (!reentered.contains(hold)) {
            transaction.ifPresent(callers -> callers.offer(hold));
        }
    }

    @Override
    public Optional<Firing> firing() {
        return calls.isEmpty() ? THREAD.firing() : calls.get(0).firing();
    }

    List<Hold> holds() {
        return calls.stream().flatMap(call -> call.holds().stream()).toList();
    }

    /** What the method's own publisher is to find. */
    Context inside(CallContext call) {
        Context inside = Context.of(
                LockContext.class,
                call,
                Calls.class,
                new Calls(Stream.concat(Stream.of(call), calls.stream()).toList()));
        Observation observation = call.observation();
        return observation.isNoop() ? inside : inside.put(ReactiveMethods.OBSERVATION_KEY, observation);
    }

    void entered(CallContext call) {
        // A job's run ends when the job does, whatever transaction it was called in.
        transaction.ifPresent(
                callers -> call.holds().stream().filter(hold -> !hold.isJobs()).forEach(callers::keep));
    }

    void left(CallContext call) {
        for (Hold hold : call.holds()) {
            if (!hold.isJobs() && !reentered.contains(hold)) {
                transaction.ifPresent(callers -> callers.offer(hold));
            } else if (hold.isJobs() && call.vital().contains(hold) && !hold.isHeld()) {
                // The job may have written in it without the lock.
                transaction.ifPresent(callers -> callers.keep(hold));
            }
        }
    }
}

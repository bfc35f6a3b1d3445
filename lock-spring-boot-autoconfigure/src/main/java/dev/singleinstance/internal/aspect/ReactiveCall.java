package dev.singleinstance.internal.aspect;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.scheduling.ReactiveMethods;
import io.micrometer.observation.Observation;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.MethodParameter;
import org.springframework.core.ReactiveAdapter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.publisher.SignalType;
import reactor.util.context.ContextView;

/**
 * One subscription to a guarded reactive method. It gets the lock, calls the method, subscribes to its result, and
 * releases before it passes on the last signal. Each answer from the store moves it to a background thread.
 */
public final class ReactiveCall {

    private final Timekeeper time;
    private final ReactiveCaller around;
    private final @Nullable Observation parent;
    private final CompletableFuture<Boolean> cancelled = new CompletableFuture<>();
    private final CompletableFuture<Boolean> subscribed = new CompletableFuture<>();
    private final CompletableFuture<Object> crashed = new CompletableFuture<>();
    private final AtomicBoolean finished = new AtomicBoolean();
    private volatile @Nullable Thread subscribing;

    private ReactiveCall(ContextView context, Timekeeper time) {
        this.time = time;
        this.around = new ReactiveCaller(context, time);
        this.parent = context.getOrDefault(ReactiveMethods.OBSERVATION_KEY, null);
    }

    /** What the aspect returns in place of the method's own result. */
    static Object guard(InterceptedCall call, Admission admission, Timekeeper time) {
        Flux<Object> guarded = Flux.deferContextual(context -> new ReactiveCall(context, time).signals(admission));
        Method method = call.method().method();
        Optional<ReactiveAdapter> adapter = ReactiveMethods.adapterOf(method);
        boolean many = adapter.map(ReactiveAdapter::isMultiValue).orElseGet(() -> suspendsForAStream(method));
        // Not next(), which would give out the value while the lock is held, and cancel the rest.
        Publisher<Object> result = many ? guarded : guarded.singleOrEmpty();
        return adapter.isPresent() ? adapter.get().fromPublisher(result) : result;
    }

    /** Spring's proxy takes a Flux for such a function, and a Mono for any other. */
    private static boolean suspendsForAStream(Method method) {
        Class<?> type = new MethodParameter(method, -1).getParameterType();
        return type.getName().equals("kotlinx.coroutines.flow.Flow")
                || (Publisher.class.isAssignableFrom(type) && !Mono.class.isAssignableFrom(type));
    }

    /** Completes after the release, on a thread that may run the user's code. */
    public static <T> Mono<T> after(CompletableFuture<?> release, Timekeeper time) {
        return Mono.create(sink -> {
            var unused = release.whenCompleteAsync((released, failure) -> sink.success(), time::offload);
        });
    }

    private Flux<Object> signals(Admission admission) {
        return Mono.<Flux<Object>>create(sink -> {
                    var unused = Futures.catching(() -> admission.admit(around, cancelled))
                            .whenComplete((context, failure) -> time.offload(() -> {
                                if (failure != null) {
                                    sink.success(Flux.error(Futures.cause(failure)));
                                } else {
                                    context.ifPresentOrElse(admitted -> subscribe(admitted, sink), sink::success);
                                }
                            }));
                })
                .flatMapMany(signals -> signals)
                .takeUntilOther(Mono.fromFuture(crashed, true))
                .doFinally(signal -> {
                    if (signal == SignalType.CANCEL) {
                        cancelled.complete(true);
                    }
                });
    }

    private void subscribe(CallContext context, MonoSink<Flux<Object>> sink) {
        subscribing = Thread.currentThread();
        try {
            around.entered(context);
            var unused = cancelled.thenCompose(
                    now -> finish(context, new CancellationException("The subscription was cancelled")));
            Flux<Object> signals = Flux.defer(() -> work(context))
                    .onErrorResume(
                            failure -> after(finish(context, failure), time).then(Mono.error(failure)))
                    .concatWith(Mono.defer(() -> after(finish(context, null), time)));
            // The sink would drop whatever the subscription throws.
            sink.success(Flux.from(subscriber -> {
                try {
                    signals.subscribe(subscriber);
                } catch (RuntimeException | Error fatal) {
                    crash(context, fatal);
                }
            }));
        } catch (RuntimeException | Error fatal) {
            crash(context, fatal);
        } finally {
            subscribing = null;
            subscribed.complete(true);
        }
    }

    /** Reactor throws errors such as a {@code LinkageError}, and signals nothing. */
    private void crash(CallContext context, Throwable fatal) {
        var unused = finish(context, fatal)
                .thenRunAsync(() -> crashed.completeExceptionally(new IllegalStateException(fatal)), time::offload);
    }

    private Flux<Object> work(CallContext context) {
        Object result;
        // A cancel cannot stop the method's body, so the locks around this one are kept until it has returned.
        List<Hold> outer = around.holds().stream().filter(Hold::retain).toList();
        try {
            result = new GuardedCall(context).run(context.call()::proceedLater, parent);
        } catch (Throwable failure) {
            return Flux.error(failure);
        } finally {
            var unused = Hold.leaveAll(outer, false);
        }
        Flux<Object> work =
                Flux.<Object>from(publisherOf(result, context.call())).contextWrite(around.inside(context));
        for (Hold hold : context.vital()) {
            work = untilLost(work, hold);
        }
        return work;
    }

    private static Publisher<?> publisherOf(@Nullable Object result, InterceptedCall call) {
        return result instanceof Publisher<?> publisher
                ? publisher
                : ReactiveMethods.adapterOf(call.method().method())
                        .<Publisher<?>>map(adapter -> adapter.toPublisher(result))
                        .orElseGet(() -> Mono.justOrEmpty(result));
    }

    private static Flux<Object> untilLost(Flux<Object> work, Hold hold) {
        AtomicBoolean lost = new AtomicBoolean();
        Mono<Object> loss = Mono.create(sink -> {
            Runnable watcher = () -> {
                lost.set(true);
                sink.success();
            };
            hold.watch(watcher);
            sink.onDispose(() -> hold.unwatch(watcher));
        });
        return work.takeUntilOther(loss).concatWith(Mono.fromRunnable(() -> {
            if (lost.get()) {
                hold.lease().ensureHeld();
            }
        }));
    }

    /** A cancel from another thread cannot stop code that is running, so the lock is kept until that has returned. */
    private CompletableFuture<?> finish(CallContext context, @Nullable Throwable failure) {
        if (!finished.compareAndSet(false, true)) {
            return completedFuture(true);
        }
        CompletableFuture<?> idle = Thread.currentThread().equals(subscribing) ? completedFuture(true) : subscribed;
        return idle.thenCompose(now -> {
            around.left(context);
            return context.finish(failure, false);
        });
    }
}

package dev.singleinstance.testing;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.store.LockStore;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/** The path from one instance to a store, on which a test decides the fate of each step. */
public final class Wire {

    public enum Fate {
        DELIVERED,
        REQUEST_LOST,
        REPLY_LOST,
        /** Not applied, and answered with false. */
 DECLINED,
 /** Applied, and never answered. */
        SILENT
    }

    private final List<String> steps = new ArrayList<>();
    private Function<String, Fate> fates = step -> Fate.DELIVERED;

    /** The function gets the name of the store's method, just before the step. */
    public void decide(Function<String, Fate> fates) {
        this.fates = fates;
    }

    public void cut() {
        decide(step -> Fate.REQUEST_LOST);
    }

    public void mend() {
        decide(step -> Fate.DELIVERED);
    }

    /** Affects the next steps of that name, and delivers everything else. */
    public void next(int times, String name, Fate fate) {
        AtomicInteger left = new AtomicInteger(times);
        decide(step -> step.equals(name) && left.getAndDecrement() > 0 ? fate : Fate.DELIVERED);
    }

    public List<String> steps() {
        return steps;
    }

    public LockStore to(LockStore store) {
        return (LockStore) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {LockStore.class}, (proxy, method, arguments) -> {
                    if (method.isDefault()) {
                        return java.lang.reflect.InvocationHandler.invokeDefault(proxy, method, arguments);
                    }
                    steps.add(method.getName());
                    Fate fate = fates.apply(method.getName());
                    Object reply = fate == Fate.REQUEST_LOST || fate == Fate.DECLINED ? null : method.invoke(store, arguments);
                    return switch (fate) {
                        case DELIVERED -> reply;
                        case DECLINED -> CompletableFuture.completedFuture(false);
 case SILENT -> new CompletableFuture<>();
                        case REQUEST_LOST, REPLY_LOST -> failedFuture(new IOException("connection reset"));
                    };
                });
    }
}

package dev.singleinstance.internal.job.run;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.WaveStore;
import dev.singleinstance.testing.ManualTime;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.springframework.util.ReflectionUtils;

/** One JVM's clocks, threads and network in a simulation. It can crash, freeze and lose messages. */
final class SimulatedInstance implements Timekeeper {
    private final ManualTime world;
    private final Duration skew;
    private final Random random;
    private final List<Runnable> heldBack = new ArrayList<>();
    private boolean logs;
    private boolean listens;
    private boolean crashed;
    private boolean frozen;
    private long lossyUntil;
    private int lossPercent;
    private long troubledUntil = -1;

    SimulatedInstance(ManualTime world, Duration skew, Random random) {
        this.world = world;
        this.skew = skew;
        this.random = random;
    }

    @Override
    public long nanoTime() {
        return world.nanoTime();
    }

    @Override
    public Instant now() {
        return world.now().plus(skew);
    }

    @Override
    public void schedule(Duration delay, Runnable task) {
        world.schedule(delay, () -> {
            if (frozen) {
                heldBack.add(task);
            } else if (!crashed) {
                task.run();
            }
        });
    }

    @Override
    public void offload(Runnable task) {
        schedule(Duration.ZERO, task);
    }

    @Override
    public void everySecond(Runnable task) {
        if (listens) {
            schedule(Duration.ofSeconds(1), () -> {
                everySecond(task);
                task.run();
            });
        }
    }

    /** Off unless a test asks, since it would slow down those that let days pass. */
    SimulatedInstance listening() {
        listens = true;
        return this;
    }

    @Override
    public void log(Runnable line) {
        if (logs) {
            line.run();
        }
    }

    /** Thousands of simulated fleets would flood the log, so it is off unless a test asks. */
    SimulatedInstance logging() {
        logs = true;
        return this;
    }

    void troubleFromNowOn() {
        troubledUntil = Long.MAX_VALUE;
    }

    void crash() {
        crashed = true;
        troubledUntil = Long.MAX_VALUE;
    }

    void freeze(Duration duration) {
        frozen = true;
        troubledFor(duration);
        world.schedule(duration, () -> {
            frozen = false;
            heldBack.forEach(this::offload);
            heldBack.clear();
        });
    }

    void loseMessages(int percent, Duration duration) {
        lossPercent = percent;
        lossyUntil = nanoTime() + duration.toNanos();
        troubledFor(duration);
    }

    boolean isCrashed() {
        return crashed;
    }

    boolean wasTroubledSince(long nanoTime) {
        return troubledUntil >= nanoTime;
    }

    /** Each request and each reply takes a few milliseconds. A lost one breaks the connection or leaves it silent. */
    LockStore connectTo(LockStore store, Runnable afterEachStep) {
        return (LockStore) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {LockStore.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("hasWaves")) {
                        return random.nextBoolean();
                    }
                    boolean wave = method.getName().equals("wave");
                    if (method.isDefault() && !wave) {
                        return InvocationHandler.invokeDefault(proxy, method, arguments);
                    }
                    CompletableFuture<Object> reply = new CompletableFuture<>();
                    if (arrives(reply)) {
                        world.schedule(latency(), () -> {
                            Object answer = wave
                                    ? ((List<?>) arguments[0])
                                            .stream()
                                                    .map(move -> MemoryWaves.make((WaveStore.Move) move, store))
                                                    .toList()
                                    : ((CompletableFuture<?>) ReflectionUtils.invokeMethod(method, store, arguments))
                                            .join();
                            afterEachStep.run();
                            if (arrives(reply)) {
                                schedule(latency(), () -> reply.complete(answer));
                            }
                        });
                    }
                    return reply;
                });
    }

    private boolean arrives(CompletableFuture<?> reply) {
        boolean lost = nanoTime() < lossyUntil && random.nextInt(100) < lossPercent;
        if (lost && random.nextBoolean()) {
            schedule(latency(), () -> reply.completeExceptionally(new IOException("connection reset")));
        }
        return !lost;
    }

    private Duration latency() {
        return Duration.ofMillis(1 + random.nextInt(15));
    }

    private void troubledFor(Duration duration) {
        troubledUntil = Math.max(troubledUntil, nanoTime() + duration.toNanos());
    }
}

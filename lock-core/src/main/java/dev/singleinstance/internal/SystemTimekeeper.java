package dev.singleinstance.internal;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.DelayQueue;
import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** The real clocks and threads. The executors are private: as beans they would take over the user's scheduled jobs. */
public final class SystemTimekeeper implements Timekeeper, AutoCloseable {

    private static final Log log = LogFactory.getLog(SystemTimekeeper.class);

    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    private record Timer(long at, long order, Runnable task) implements Delayed {

        @Override
        public long getDelay(TimeUnit unit) {
            return unit.convert(at - System.nanoTime(), TimeUnit.NANOSECONDS);
        }

        @Override
        public int compareTo(Delayed other) {
            Timer that = (Timer) other;
            return Long.signum(at != that.at ? at - that.at : order - that.order);
        }
    }

    private final DelayQueue<Timer> timers = new DelayQueue<>();
    private final AtomicLong order = new AtomicLong();
    private final List<Runnable> repeated = new CopyOnWriteArrayList<>();

    /** Not an executor's thread, which can die for good when it runs out of memory between two tasks. */
    private final Thread watchdog = daemons("lock-watchdog").newThread(this::keepTime);

    private volatile boolean closed;

    /** Unbounded, so that one slow task never delays another. Once closed, the caller does the work: a stage may wait for it. */
    private final ExecutorService workers = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            10,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            daemons("lock-worker"),
            (task, closed) -> task.run());

    private final ExecutorService logger = new ThreadPoolExecutor(
            0, 1, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), daemons("lock-log"), (task, closed) -> task.run());

    private final TaskQueue lines = new TaskQueue(logger, 10_000, "log lines");

    public SystemTimekeeper() {
        watchdog.start();
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public Instant now() {
        return Instant.now();
    }

    @Override
    public void schedule(Duration delay, Runnable task) {
        long nanos = Math.min(TimeUnit.NANOSECONDS.convert(delay), Long.MAX_VALUE / 4);
        if (!closed) {
            timers.add(new Timer(System.nanoTime() + nanos, order.incrementAndGet(), task));
        }
    }

    @Override
    public void everySecond(Runnable task) {
        repeated.add(task);
    }

    @Override
    public void offload(Runnable task) {
        workers.execute(() -> runLogged(task));
    }

    @Override
    public void log(Runnable line) {
        lines.execute(line);
    }

    @Override
    public void close() {
        closed = true;
        watchdog.interrupt();
        workers.shutdown();
        logger.shutdown();
        try {
            // Its thread would not keep the JVM up for the losses that shutdown has just caused.
            var unused = logger.awaitTermination(1, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void keepTime() {
        long repeatAt = System.nanoTime() + SECOND;
        while (!closed) {
            try {
                Timer due = timers.poll(repeatAt - System.nanoTime(), TimeUnit.NANOSECONDS);
                if (due != null) {
                    runLogged(due.task());
                }
                if (System.nanoTime() - repeatAt >= 0) {
                    repeatAt = System.nanoTime() + SECOND;
                    repeated.forEach(SystemTimekeeper::runLogged);
                }
            } catch (InterruptedException | Error closedOrNoMemory) {
                // Only closing ends this thread.
            }
        }
    }

    private static void runLogged(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            log.error("A background task failed", e);
        }
    }

    private static ThreadFactory daemons(String name) {
        ClassLoader applicationLoader = Thread.currentThread().getContextClassLoader();
        return task -> {
            Thread thread = new Thread(null, task, name, 0, false);
            thread.setDaemon(true);
            thread.setContextClassLoader(applicationLoader);
            return thread;
        };
    }
}

package dev.singleinstance.internal;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.TimeUnit;

/** Tasks on a clock that moves only when it is told to. Any thread may add one. */
public final class Timeline {

    private record Task(long at, long order, Runnable action) {}

    private final Queue<Task> tasks =
            new PriorityQueue<>(Comparator.comparingLong(Task::at).thenComparingLong(Task::order));
    private long nanos;
    private long order;

    public synchronized long nanoTime() {
        return nanos;
    }

    public synchronized void add(Duration delay, Runnable task) {
        long wait = Math.max(0, TimeUnit.NANOSECONDS.convert(delay));
        tasks.add(new Task(nanos + Math.min(wait, Long.MAX_VALUE - nanos), order++, task));
    }

    /** Moves the clock to the first task that is due by the end, and takes it out. Without one, moves it to the end. */
    public synchronized Optional<Runnable> nextUpTo(long end) {
        Task task = !tasks.isEmpty() && tasks.peek().at() <= end ? tasks.remove() : null;
        moveTo(task == null ? end : task.at());
        return Optional.ofNullable(task).map(Task::action);
    }

    /** Runs nothing, and never goes back. */
    public synchronized void moveTo(long instant) {
        nanos = Math.max(nanos, instant);
    }

    /** Sets the clock back to 0, so that it cannot overflow, and returns the tasks that were left. */
    public synchronized List<Runnable> restart() {
        List<Runnable> left = tasks.stream()
                .sorted(Comparator.comparingLong(Task::order))
                .map(Task::action)
                .toList();
        tasks.clear();
        nanos = 0;
        return left;
    }

    public synchronized boolean isEmpty() {
        return tasks.isEmpty();
    }
}

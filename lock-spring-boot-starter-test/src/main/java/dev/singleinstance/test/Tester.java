package dev.singleinstance.test;

import dev.singleinstance.JobRunDetails;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.internal.FreshStart;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.internal.transaction.TestsTransaction;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/** Takes the tasks off the test's clock one by one, and lets each come to its end before the next. */
final class Tester implements JobTester, FreshStart {

    private static final Duration LONGEST = Duration.ofDays(36_525);

    /** For a run by hand or a listener that a test has not waited for. */
    private static final Duration TIME_TO_WIND_UP = Duration.ofSeconds(5);

    /** How long nothing may move before a job counts as hung. */
    volatile Duration patience = Duration.ofSeconds(20);

    private final TestTime time;
    private final ManualScheduler.Tasks tasks;
    private final JobEngine jobs;
    private final JobScheduler scheduler;

    private final RunJournal journal;
    private final AtomicReference<@Nullable HangWatch> advancing = new AtomicReference<>();
    /** Puts the store back. */
    private final SingletonSupplier<Runnable> afterStartUp;

    private int tests;

    Tester(TestTime time, ManualScheduler.Tasks tasks, JobEngine jobs, JobScheduler scheduler, MemoryStore store) {
        this.time = time;
        this.tasks = tasks;
        this.jobs = jobs;
        this.scheduler = scheduler;
        this.afterStartUp = SingletonSupplier.of(store::snapshot);
        this.journal =
                new RunJournal(time, () -> Optional.ofNullable(advancing.get()).ifPresent(HangWatch::signOfLife));
        jobs.registry().addListener(journal);
    }

    @Override
    public void advance(Duration duration) {
        if (duration.isNegative() || duration.compareTo(LONGEST.minusNanos(time.nanoTime())) > 0) {
            throw new IllegalArgumentException("The clock is at " + time.now() + ", and cannot move by " + duration
                    + ". It only goes forward, and at most 100 years from its start.");
        }
        long end = time.nanoTime() + duration.toNanos();
        try (HangWatch watch = new HangWatch(time, patience)) {
            if (!advancing.compareAndSet(null, watch)) {
                throw new IllegalStateException(
                        "The clock is being moved already. Only the test may move it, and not a job.");
            }
            try {
                runUpTo(end, watch);
            } finally {
                advancing.set(null);
            }
        }
    }

    @Override
    public void advanceTo(Instant instant) {
        advance(Duration.between(time.now(), instant));
    }

    @Override
    public List<JobRunDetails> runs(String job) {
        var unusedIfKnown = scheduler.job(job);
        return journal.runsOf(job);
    }

    @Override
    public void crashNextRun(String job, int afterSteps) {
        var unusedIfKnown = scheduler.job(job);
        if (afterSteps < 0) {
            throw new IllegalArgumentException("The count of steps must not be negative, but is " + afterSteps);
        }
        journal.crashNextRun(job, afterSteps);
    }

    @Override
    public void started() {
        var unused = afterStartUp.obtain();
    }

    @Override
    public Runnable beginTest(String transaction) {
        journal.clear();
        tasks.beginTest(++tests);

        List<Runnable> left = time.restart();
        afterStartUp.obtain().run();
        jobs.startAfresh();
        // They come to nothing now, but let the timers and queues go on.
        left.forEach(task -> time.schedule(Duration.ZERO, task));
        tasks.planAgain();
        TestsTransaction.expect(transaction);
        return () -> {
            TestsTransaction.expect(null);
            time.awaitQuietFor(TIME_TO_WIND_UP);
        };
    }

    private void runUpTo(long end, HangWatch watch) {
        try {
            time.awaitQuiet();
            for (var task = time.timeline.nextUpTo(end); task.isPresent(); task = time.timeline.nextUpTo(end)) {
                watch.signOfLife();
                task.get().run();
                watch.throwIfHung();
                time.awaitQuiet();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            watch.throwIfHung();
            throw new IllegalStateException("The test was interrupted while it waited for " + time.unfinished(), e);
        }
    }
}

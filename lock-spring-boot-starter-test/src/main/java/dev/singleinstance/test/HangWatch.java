package dev.singleinstance.test;

import java.time.Duration;
import java.util.List;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Interrupts a test's thread once nothing has moved for a while. It counts short beats, so that the time which a
 * debugger holds the JVM still counts as one.
 */
final class HangWatch implements AutoCloseable {

    private static final Duration BEAT = Duration.ofMillis(100);

    private final Thread thread = Thread.currentThread();
    private final TestTime time;
    private final long patience;
    private long silentBeats;
    private boolean closed;
    private @Nullable AssertionError verdict;

    HangWatch(TestTime time, Duration patience) {
        this.time = time;
        this.patience = patience.dividedBy(BEAT);
        time.real().schedule(BEAT, this::beat);
    }

    synchronized void signOfLife() {
        silentBeats = 0;
    }

    synchronized void throwIfHung() {
        if (verdict != null) {
            throw verdict;
        }
    }

    /** Takes its own interrupt back. */
    @Override
    public synchronized void close() {
        closed = true;
        if (verdict != null) {
            var unused = Thread.interrupted();
        }
    }

    private synchronized void beat() {
        if (closed) {
            return;
        }
        if (++silentBeats == patience) {
            List<String> what = time.unfinished();
            verdict = new AssertionError(
                    "At " + time.now() + ", " + (what.isEmpty() ? "a @Scheduled method" : String.join(" and ", what))
                            + " hung for " + BEAT.multipliedBy(patience).toSeconds()
                            + " s of real time. The test's clock stands still during a run, so a job must not wait for it.");
            verdict.setStackTrace(thread.getStackTrace());
            AssertionError hung = verdict;
            // Now, since a job that ignores interrupts never gives the test's thread back.
            time.real().log(() -> LogFactory.getLog(JobTester.class).error(hung.getMessage(), hung));
        }
        if (verdict != null) {
            thread.interrupt();
        }
        time.real().schedule(BEAT, this::beat);
    }
}

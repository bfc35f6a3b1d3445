package dev.singleinstance.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.singleinstance.LockContext;
import dev.singleinstance.fleet.Event.Kind;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/** What one instance did. It is a file, so that the evidence depends neither on Redis nor on a clean exit. */
final class Journal {

    private final String instance;
    private final LockContext lock;
    private final AtomicLong runs = new AtomicLong();

    // Unbuffered, to survive SIGKILL, and no channel, which a job's interrupt would close.
    private final OutputStream file;

    Journal(String instance, Path file, LockContext lock) throws IOException {
        this.instance = instance;
        this.lock = lock;
        this.file = new FileOutputStream(file.toFile(), true);
    }

    void fired(String job, Instant tick) {
        write(Kind.FIRED, job, 0, Optional.of(tick));
    }

    /** The body of a guarded job that takes this long. */
    void work(String job, Duration length) throws InterruptedException {
        long run = runs.incrementAndGet();
        Optional<Instant> tick = lock.scheduledAt();
        write(Kind.STARTED, job, run, tick);
        try {
            Thread.sleep(length.toMillis());
        } finally {
            write(Kind.ENDED, job, run, tick);
        }
    }

    private synchronized void write(Kind kind, String job, long run, Optional<Instant> tick) {
        try {
            file.write(new Event(instance, kind, job, run, tick, Instant.now())
                    .toLine()
                    .getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

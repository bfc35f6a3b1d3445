package dev.singleinstance.internal.scheduling;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.schedule.Instants;
import java.time.Duration;
import java.time.Instant;

/**
 * Gives a fixed rate a tick that the whole fleet agrees on: the start of the period, counted from the epoch, in which a
 * firing nominally falls. The actual time would not do, since jitter near a boundary would skip one window and hit the
 * next twice.
 */
final class RateWindows implements TickSource {

    private final Timekeeper time;
    private final Duration period;
    private final long firstFiringNanos;
    private Instant firstFiring;

    /** To be made just before the task is scheduled, so that no firing comes ahead of its nominal time. */
    RateWindows(Timekeeper time, Duration period, Duration initialDelay) {
        this.time = time;
        this.period = period;
        // A millisecond early, because Spring passes the initial delay through the wall clock.
        Duration delay = initialDelay.minusMillis(1);
        this.firstFiringNanos = time.nanoTime() + delay.toNanos();
        this.firstFiring = time.now().plus(delay);
    }

    @Override
    public synchronized Instant take() {
        if (time.isManual()) {
            return Instants.windowOf(time.now(), period);
        }
        Duration elapsed = Duration.ofNanos(time.nanoTime() - firstFiringNanos);
        // The scheduler counts on the monotonic clock. Follow the wall clock when it has been set, but not its jitter.
        Instant byWallClock = time.now().minus(elapsed);
        if (Duration.between(firstFiring, byWallClock).abs().toMillis() > 500) {
            firstFiring = byWallClock;
        }
        return Instants.windowOf(firstFiring.plus(period.multipliedBy(elapsed.dividedBy(period))), period);
    }
}

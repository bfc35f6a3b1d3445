package dev.singleinstance.internal.lease;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.Waker;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A waiter's view of its place in a lock's queue. When a holder releases, the store grants the lock to the next waiter
 * and sends it a message: a hand-over. This class decides whether that message can be trusted without asking the store,
 * which saves a round trip between one holder and the next.
 */
final class QueuePosition implements Waker {

    /**
     * How long the store keeps a place after each check. The next waiter checks every 500 ms, so a dead waiter blocks
     * the queue for at most 3 s.
     */
    static final Duration LASTS = Duration.ofMillis(2500);

    private final Claim claim;
    private final Timekeeper time;
    private final Duration surelyLasts;
    private final Runnable wake;
    private final AtomicBoolean handedOver = new AtomicBoolean();
    private long keptAt;
    private boolean mayHaveLapsed;

    QueuePosition(Claim claim, Timekeeper time, Runnable wake) {
        this.claim = claim;
        this.wake = wake;
        this.time = time;
        // A check that finds the claim granted resets its expiry to the ttl, even if the reply is lost. So rely on the
        // shorter of the two.
        this.surelyLasts = claim.ttl().compareTo(LASTS) < 0 ? claim.ttl() : LASTS;
        this.keptAt = time.nanoTime();
    }

    @Override
    public void wake() {
        wake.run();
    }

    @Override
    public void handOver() {
        handedOver.set(true);
        wake();
    }

    Claim claim() {
        return claim;
    }

    /** Notes that a check, sent at that time, has just been answered. */
    void kept(long sentAt) {
        // If the last check was long ago, the place may have expired and this check queued the claim anew. A hand-over
        // message could then be for the old place, so none is trusted from here on.
        mayHaveLapsed |= !isFresh();
        keptAt = sentAt;
    }

    /**
     * The grant, if a hand-over has come and can be trusted. It expires when the place would have, counted from the
     * last check.
     */
    Optional<Grant> grant() {
        return handedOver.getAndSet(false) && !mayHaveLapsed && isFresh()
                ? Optional.of(new Grant(claim, keptAt, surelyLasts))
                : Optional.empty();
    }

    private boolean isFresh() {
        return time.nanoTime() - keptAt < surelyLasts.toNanos() / 2;
    }
}

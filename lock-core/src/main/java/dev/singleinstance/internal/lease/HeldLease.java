package dev.singleinstance.internal.lease;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toCollection;

import dev.singleinstance.Lease;
import dev.singleinstance.LockLostException;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.WaveStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * The state of one lease. It ends once, by loss or by closing, and nothing brings it back. Its monitor is never held
 * across I/O or the user's code.
 */
public final class HeldLease implements Lease {

    private static final Log log = LogFactory.getLog(HeldLease.class);
    private static final long MAX_RETRY_NANOS = Duration.ofMillis(500).toNanos();

    /** @param hearsStop whether a stop counts as a loss for it */
    private record Action(Consumer<LossReason> code, Executor thread, boolean hearsStop) {}

    private final Claim claim;
    private final LeaseManager manager;
    private final Timekeeper time;
    private final long grantedAt;
    private final long maxHoldNanos;

    private OptionalLong fence = OptionalLong.empty();
    private long validUntil;
    private long renewAt;
    /** How long after the grant it is still renewed. */
    private long renewedForNanos;

    private boolean renewing;
    private boolean closed;

    /** Whether a release may have taken effect. The lease is still renewed, in case it has not. */
    private boolean ending;

    /** Whether its holder has been told to stop. The lease is still renewed, until it is closed. */
    private boolean stopped;

    private @Nullable LossReason loss;
    private List<Action> actions = List.of();
    private CompletableFuture<?> told = completedFuture(true);

    HeldLease(Grant grant, LeaseManager manager, Timekeeper time) {
        this.claim = grant.claim();
        this.manager = manager;
        this.time = time;
        this.grantedAt = time.nanoTime();
        this.maxHoldNanos =
                claim.request().maxHold().map(TimeUnit.NANOSECONDS::convert).orElse(Long.MAX_VALUE);
        keptFor(grant.lasts(), grant.sentAt());
        keepBriefly();
    }

    @Override
    public String name() {
        return claim.name();
    }

    @Override
    public synchronized boolean isHeld() {
        return isKept() && !ending && !stopped;
    }

    /** Has it renewed until it is closed. To be called by the code that is sure to close it. */
    public synchronized HeldLease keep() {
        renewedForNanos = Long.MAX_VALUE;
        return this;
    }

    /**
     * Has it renewed only for as long as some calls of the store can take, as a new lease is. Then it expires, in case an
     * {@code Error} has cut off the code that would have closed it. This needs no memory.
     */
    public synchronized void keepBriefly() {
        renewedForNanos = time.nanoTime() - grantedAt + manager.overdueNanos;
    }

    /** Whether it has been neither lost nor closed. */
    public synchronized boolean isKept() {
        return isHeldAt(time.nanoTime());
    }

    @Override
    public synchronized void ensureHeld() {
        if (!isHeld()) {
            throw new LockLostException("The lease on " + quote(name())
                    + (stopped
                            ? " was lost: REVOKED, since its run was stopped"
                            : loss == null ? " is closed" : " was lost: " + loss));
        }
    }

    @Override
    public long fencingToken() {
        synchronized (this) {
            if (fence.isPresent()) {
                return fence.getAsLong();
            }
            ensureHeld();
        }
        OptionalLong minted = manager.fence(this);
        synchronized (this) {
            if (minted.isEmpty()) {
                lose(LossReason.REVOKED);
            }
            ensureHeld();
            // Of threads that ask together, all get the first answer.
            fence = fence.isPresent() ? fence : minted;
            return fence.getAsLong();
        }
    }

    @Override
    public void onLoss(Consumer<LossReason> action) {
        onLoss(new Action(requireNonNull(action, "action"), manager.lossActions, true));
    }

    /** For the starter's own actions, which must not wait behind those of the application. */
    public void onLossAtOnce(Consumer<LossReason> action) {
        onLoss(new Action(action, time::offload, true));
    }

    /** Like {@link #onLossAtOnce}, but only for a real loss, which ends the renewals. */
    public void onLapse(Consumer<LossReason> action) {
        onLoss(new Action(action, time::offload, false));
    }

    private synchronized void onLoss(Action action) {
        if (stopped && action.hearsStop()) {
            tell(action, LossReason.REVOKED);
        } else if (isKept() && !ending) {
            actions = actions.isEmpty() ? new ArrayList<>() : actions;
            actions.add(action);
        } else if (loss != null) {
            tell(action, loss);
        }
    }

    @Override
    public void close() {
        Futures.await(release(true));
    }

    /** Closes without blocking. Completes when the store has been asked once, and never fails. */
    public CompletableFuture<?> release() {
        return release(false);
    }

    /** Writes a key's record and closes, or does neither. After a false, the caller does both. Never fails. */
    public CompletableFuture<Boolean> releaseWith(WaveStore.KeyWrite write) {
        synchronized (this) {
            ending = true;
        }
        return manager.releaseWith(this, write).thenApply(released -> {
            synchronized (this) {
                closed |= released;
                return released;
            }
        });
    }

    /** The renewals end before it needs any memory. */
    CompletableFuture<?> release(boolean blocks) {
        synchronized (this) {
            isHeldAt(time.nanoTime());
            if (closed) {
                return completedFuture(true);
            }
            closed = true;
            actions = List.of();
        }
        // After a loss too: the key may outlive it, and the release touches no other owner's.
        return manager.release(this, blocks);
    }

    /** Why the lease was lost, if it was. */
    public synchronized Optional<LossReason> loss() {
        return isHeld() ? Optional.empty() : Optional.ofNullable(stopped ? LossReason.REVOKED : loss);
    }

    /** Completes when the {@code onLoss} actions that have been started so far have ended. */
    public synchronized CompletableFuture<?> told() {
        return told;
    }

    /** Stops renewing and tells the holder. The lock stays in the store until it is closed or expires. */
    public synchronized void lose(LossReason reason) {
        if (closed || loss != null) {
            return;
        }
        loss = reason;
        actions.forEach(action -> tell(action, reason));
        actions = List.of();
        manager.lost(this, reason);
    }

    /** Tells the holder that the lease is lost, and keeps the lock for it all the same. */
    public synchronized void stop() {
        if (isHeld()) {
            stopped = true;
            actions.stream().filter(Action::hearsStop).forEach(action -> tell(action, LossReason.REVOKED));
            actions = actions.stream().filter(action -> !action.hearsStop()).collect(toCollection(ArrayList::new));
        }
    }

    /** Like {@link #stop}, but tells nobody. */
    public synchronized void stopSilently() {
        actions = List.of();
        stop();
    }

    Claim claim() {
        return claim;
    }

    /** Whether a renewal is due. If so, the caller sends it and reports back. */
    synchronized boolean beginRenewal(long now) {
        if (!isHeldAt(now) || renewing || now - renewAt < 0 || now - grantedAt > renewedForNanos) {
            return false;
        }
        renewing = true;
        return true;
    }

    synchronized void renewed(long sentAt) {
        renewing = false;
        if (isKept()) {
            keptFor(claim.ttl(), sentAt);
        }
    }

    /** Says whether that is a loss, and not the lease's own release. */
    synchronized boolean renewalRefused() {
        renewalFailed();
        if (!ending) {
            lose(LossReason.REVOKED);
        }
        return !ending;
    }

    synchronized void renewalFailed() {
        renewing = false;
        renewAt = time.nanoTime() + Math.min(claim.ttl().toNanos() / 30, MAX_RETRY_NANOS);
    }

    /**
     * Notes that the store keeps the lock for this span, counted from no earlier than {@code sentAt}. We stop trusting
     * it a tenth sooner, which allows for clock drift and leaves time to tell the holder.
     */
    private void keptFor(Duration span, long sentAt) {
        long nanos = span.toNanos();
        validUntil = sentAt + nanos - nanos / 10;
        // A lock that was handed to a waiter lasts less than its ttl at first, so it is renewed at once.
        renewAt = span.equals(claim.ttl()) ? sentAt + nanos / 3 : sentAt;
    }

    private boolean isHeldAt(long now) {
        if (now - grantedAt >= maxHoldNanos) {
            lose(LossReason.MAX_HOLD);
        } else if (now - validUntil >= 0) {
            lose(LossReason.EXPIRED);
        }
        return !closed && loss == null;
    }

    private void tell(Action action, LossReason reason) {
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        told = CompletableFuture.allOf(told, ended);
        action.thread().execute(() -> {
            try {
                action.code().accept(reason);
            } catch (RuntimeException e) {
                log.error("An onLoss action of " + quote(name()) + " failed", e);
            } finally {
                ended.complete(true);
            }
        });
    }
}

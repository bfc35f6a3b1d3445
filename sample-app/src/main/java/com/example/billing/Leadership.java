package com.example.billing;

import dev.singleinstance.Lease;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** The leader is whoever holds a lease and keeps it open. */
@Component
class Leadership {

    private static final Logger log = LoggerFactory.getLogger(Leadership.class);

    private final LockManager locks;
    private volatile @Nullable Lease lease;
    private boolean retired;

    Leadership(LockManager locks) {
        this.locks = locks;
    }

    boolean isLeader() {
        Lease current = lease;
        return current != null && current.isHeld();
    }

    @Scheduled(fixedDelay = 500)
    synchronized void campaign() {
        if (retired || isLeader()) {
            return;
        }
        release();
        try {
            lease = locks.tryAcquire(LockRequest.exclusive("leader")).orElse(null);
        } catch (LockStoreException e) {
            log.debug("Could not stand for leader", e);
        }
    }

    /** Spares the successor the wait for the ttl. */
    @EventListener(ContextClosedEvent.class)
    synchronized void retire() {
        retired = true;
        release();
    }

    private void release() {
        Lease current = lease;
        if (current != null) {
            current.close();
            lease = null;
        }
    }
}

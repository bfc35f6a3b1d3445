package dev.singleinstance.internal.lease;

import dev.singleinstance.internal.store.Claim;
import java.time.Duration;

/**
 * A claim that the store has granted.
 *
 * @param sentAt the monotonic time just before the request was sent
 * @param lasts how long after that the store is sure to keep it: the ttl, or less for a waiter that was handed the lock
 */
record Grant(Claim claim, long sentAt, Duration lasts) {}

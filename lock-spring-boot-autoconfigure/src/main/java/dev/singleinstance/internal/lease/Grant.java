package dev.singleinstance.internal.lease;

import dev.singleinstance.internal.store.Claim;
import java.time.Duration;

/**
 * A claim that the store has granted.
 *
 * @param sentAt the monotonic time from before the request was sent
 * @param lasts how long the store keeps it from then, at least: its ttl, or less if it was handed over
 */
record Grant(Claim claim, long sentAt, Duration lasts) {}

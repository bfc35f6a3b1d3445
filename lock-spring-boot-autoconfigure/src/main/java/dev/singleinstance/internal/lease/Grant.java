package dev.singleinstance.internal.lease;

import dev.singleinstance.internal.store.Claim;

/** A claim that the store has granted, and the monotonic time from before the request was sent. */
record Grant(Claim claim, long sentAt) {}

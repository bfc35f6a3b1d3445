package dev.singleinstance.internal.store.etcd;

import dev.singleinstance.internal.store.Claim;

/**
 * A claim's key and its two leases: a short one to wait on, and one of its ttl to hold on. Their ids come from the token,
 * so a repeat finds them, and a release ends them whether or not any reply came.
 */
record ClaimKey(Claim claim, String folder) {

    String key() {
        return folder + Long.toHexString(holdingLease());
    }

    String value() {
        return ClaimQueue.Entry.valueOf(claim);
    }

    long holdingLease() {
        return (claim.id().getLeastSignificantBits() ^ claim.id().getMostSignificantBits()) >>> 1 | 1;
    }

    long waitingLease() {
        return holdingLease() - 1;
    }

    /** Rounded up, so that etcd keeps the lock at least as long as its holder believes. */
    long holdingSeconds() {
        return claim.ttl().plusMillis(999).toSeconds();
    }
}

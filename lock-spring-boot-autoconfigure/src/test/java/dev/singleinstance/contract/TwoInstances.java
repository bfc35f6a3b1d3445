package dev.singleinstance.contract;

import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.testing.Core;
import java.time.Duration;
import java.util.UUID;

/** What the clauses of the contract work with. */
interface TwoInstances {

    Core first();

    Core second();

    default String freshName() {
        return "lock-" + UUID.randomUUID();
    }

    /** A claim that no watchdog renews, as a dead process leaves it. */
    default Claim claim(String name, long ttlMillis) {
        return new Claim(name, Duration.ofMillis(ttlMillis), "test");
    }
}

package dev.singleinstance.internal.lease;

import dev.singleinstance.LossReason;
import java.time.Duration;

/** Hears what happens to leases. It is called on the watchdog's and the store's threads, and must not block. */
public interface LeaseListener {

    enum Answer {
        GRANTED,
        BUSY,
        FAILED
    }

    LeaseListener NONE = new LeaseListener() {};

    default void acquisitionEnded(Answer answer, Duration waited) {}

    default void renewalEnded(boolean renewed) {}

    default void lost(LossReason reason) {}
}

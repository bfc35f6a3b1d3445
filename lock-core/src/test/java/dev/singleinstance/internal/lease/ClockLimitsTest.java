package dev.singleinstance.internal.lease;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.Lease;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The two cases that the guarantees exclude: the store counts time that the holder does not. The ttl is 30 s. */
class ClockLimitsTest {

    private final ManualTime holderTime = new ManualTime();
    private final ManualTime storeTime = new ManualTime();
    private final ManualTime rivalTime = new ManualTime();
    private final MemoryStore store = new MemoryStore(storeTime);
    private final Core rival = Core.on(store, rivalTime, "b");
    private final Lease lease =
            Core.on(store, holderTime, "a").tryLock("x", 30_000).orElseThrow();

    @Test
    void aStoreWhoseClockStepsForwardEndsALeaseEarly() {
        storeTime.jump(31_000);
        assertTwoHoldersUntilTheNextRenewal();
    }

    @Test
    void aSuspendedHolderWhoseClockStoodStillDoesNotKnowOfItsLoss() {
        storeTime.advance(31_000);
        rivalTime.advance(31_000);
        assertTwoHoldersUntilTheNextRenewal();
    }

    private void assertTwoHoldersUntilTheNextRenewal() {
        List<LossReason> losses = new ArrayList<>();
        lease.onLoss(losses::add);
        assertThat(rival.tryLock("x", 30_000)).isPresent();

        holderTime.advance(9_900);
        assertThat(lease.isHeld()).isTrue();

        holderTime.advance(300);
        assertThat(losses).containsExactly(LossReason.REVOKED);
    }
}

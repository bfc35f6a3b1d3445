package dev.singleinstance.internal.lease;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.Ledger;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.QueueResult;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.Wire;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WaitingLimitsTest {

    private static final LockRequest LOCK = LockRequest.exclusive("a");

    private final ManualTime time = new ManualTime();
    private final Wire wire = new Wire();
    private final Core core = Core.on(wire.to(new MemoryStore(time)), time, "a");

    @Test
    void badInputIsRefusedBeforeTheStoreIsAsked() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LOCK.withRange(2, 1))
                .withMessageContaining("from is 2");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> core.locks().tryAcquire(LOCK, Duration.ofMillis(-1)))
                .withMessageContaining("negative");
        assertThat(wire.steps()).isEmpty();
    }

    @Test
    void aWaitMayBeEndless() throws Exception {
        assertThat(core.locks().tryAcquire(LOCK, ChronoUnit.FOREVER.getDuration()))
                .isPresent();
    }

    @Test
    void aWaitThatStartsInAnOutageFailsAtOnce() {
        wire.cut();
        assertThatThrownBy(() -> core.locks().tryAcquire(LOCK, Duration.ofDays(1)))
                .isInstanceOf(LockStoreException.class);
    }

    @Test
    void aLedgerHasTheSameLimitOnWaiters() {
        Ledger ledger = new Ledger(List.of(), 0);
        Supplier<QueueResult> arrive =
                () -> ledger.queue(new Claim(LOCK, Duration.ofDays(1), "test"), Duration.ofDays(1));
        assertThat(arrive.get()).isEqualTo(QueueResult.GRANTED);
        assertThat(Stream.generate(arrive).limit(LockStore.MAX_WAITERS)).containsOnly(QueueResult.WAITING);

        assertThat(arrive.get()).isEqualTo(QueueResult.QUEUE_FULL);
    }
}

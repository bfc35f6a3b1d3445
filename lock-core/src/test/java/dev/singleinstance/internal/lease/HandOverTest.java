package dev.singleinstance.internal.lease;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.Lease;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.Waker;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.Wire;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When a waiter takes the store's word that the lock is its own, on a manual clock. */
class HandOverTest {

    private final ManualTime time = new ManualTime();
    private final MemoryStore store = new MemoryStore(time);
    private final Wire wire = new Wire();
    private final Core peer = Core.on(store, time, "peer");
    private final Lease holder = peer.tryLock("x", 30_000).orElseThrow();
    private final List<LossReason> losses = new ArrayList<>();
    private Claim waiting;

    /** Each action follows one check of the waiter, and stands for the store's messages, which get no further. */
    private Lease waitThrough(long ttlMillis, List<Consumer<Waker>> actions) throws InterruptedException {
        Iterator<Consumer<Waker>> next = actions.iterator();
        LockStore scripted = (LockStore) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {LockStore.class}, (proxy, method, arguments) -> {
                    if (!method.getName().equals("queue")) {
                        return method.invoke(store, arguments);
                    }
                    waiting = (Claim) arguments[0];
                    Object answer = store.queue(waiting, (Duration) arguments[1], () -> {});
                    if (next.hasNext()) {
                        next.next().accept((Waker) arguments[2]);
                    }
                    return answer;
                });
        Lease lease = Core.on(wire.to(scripted), time, "waiter")
                .locks()
                .tryAcquire(LockRequest.exclusive("x").withTtl(Duration.ofMillis(ttlMillis)), Duration.ofMinutes(1))
                .orElseThrow();
        lease.onLoss(losses::add);
        return lease;
    }

    private Consumer<Waker> handOverAfter(long millis) {
        return waker -> {
            time.jump(millis);
            holder.close();
            waker.handOver();
        };
    }

    @Test
    void itCostsNoCallAndHasItsWholeTtlAfterTheNextSweep() throws Exception {
        Lease lease = waitThrough(30_000, List.of(handOverAfter(0)));
        assertThat(wire.steps()).containsExactly("queue");

        time.advance(25);
        wire.cut();
        time.advance(26_900);

        assertThat(lease.isHeld()).isTrue();
        assertThat(peer.tryLock("x", 30_000)).isEmpty();
    }

    @Test
    void aHolderThatCannotRenewIsToldBeforeItsPlaceWouldHaveLapsed() throws Exception {
        waitThrough(30_000, List.of(handOverAfter(400)));
        wire.cut();

        time.advance(2_000);

        assertThat(losses).containsExactly(LossReason.EXPIRED);
        assertThat(peer.tryLock("x", 30_000)).isEmpty();
    }

    @Test
    void aRenewalWhoseReplyIsLostCannotCutTheLockShortOfTheLease() throws Exception {
        waitThrough(1_000, List.of(handOverAfter(0)));
        wire.decide(step -> wire.steps().size() == 2 ? Wire.Fate.REPLY_LOST : Wire.Fate.REQUEST_LOST);

        time.advance(990);

        assertThat(losses).containsExactly(LossReason.EXPIRED);
        assertThat(peer.tryLock("x", 30_000)).isEmpty();
    }

    @Test
    void oneThatIsHalfOverIsConfirmedFirst() throws Exception {
        Lease lease = waitThrough(1_000, List.of(handOverAfter(600)));

        time.jump(800);

        assertThat(wire.steps()).containsExactly("queue", "queue");
        assertThat(lease.isHeld()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"30000, 3000", "1000, 1100"})
    void aLateMessageGrantsNothingToAWaiterThatHasQueuedAgain(long ttlMillis, long lapsesWithin) throws Exception {
        AtomicReference<Lease> successor = new AtomicReference<>();
        Consumer<Waker> grantLapsesUnheard = waker -> {
            holder.close();
            if (ttlMillis < QueuePosition.LASTS.toMillis()) {
                // A check whose connection broke arrives after all, and cuts the grant to its ttl.
                store.renew(waiting).join();
            }
            time.jump(lapsesWithin);
            successor.set(peer.tryLock("x", 30_000).orElseThrow());
            waker.wake();
        };

        waitThrough(ttlMillis, List.of(grantLapsesUnheard, Waker::wake, Waker::handOver, waker -> {
            successor.get().close();
            waker.wake();
        }));

        assertThat(successor.get().isHeld()).isFalse();
    }
}

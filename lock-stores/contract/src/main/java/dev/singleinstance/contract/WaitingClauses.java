package dev.singleinstance.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.QueueResult;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Waiting, in order. */
interface WaitingClauses extends TwoInstances {

    Duration LONG = Duration.ofSeconds(30);

    @Clause
    default void waitersAreWokenAndGrantedInOrderOfArrival() {
        String name = freshName();
        Lease holder = first().tryLock(name, 30_000).orElseThrow();
        List<Claim> claims =
                IntStream.range(0, 5).mapToObj(i -> claim(name, 30_000)).toList();
        Set<Claim> woken = ConcurrentHashMap.newKeySet();
        Function<Integer, LockStore> storeOf = i -> (i % 2 == 0 ? first() : second()).store();
        Function<Integer, QueueResult> ask = i -> storeOf.apply(i)
                .queue(claims.get(i), LONG, () -> woken.add(claims.get(i)))
                .join();
        assertThat(IntStream.range(0, 5).boxed().map(ask)).containsOnly(QueueResult.WAITING);

        holder.close();

        for (int turn = 0; turn < 5; turn++) {
            Claim next = claims.get(turn);
            await().until(() -> woken.contains(next));
            assertThat(isFree(LockRequest.exclusive(name))).isFalse();
            assertThat(IntStream.range(turn + 1, 5).boxed().map(ask)).doesNotContain(QueueResult.GRANTED);
            assertThat(ask.apply(turn)).isEqualTo(QueueResult.GRANTED);
            woken.clear();
            storeOf.apply(turn).release(next).join();
        }
        assertThat(isFree(LockRequest.exclusive(name))).isTrue();
    }

    @Clause
    default void waitingThreadsLoseNoUpdate() throws Exception {
        LockRequest request = LockRequest.exclusive(freshName());
        AtomicInteger counter = new AtomicInteger();
        inParallel(4, thread -> {
            for (int i = 0; i < 10; i++) {
                try (Lease lease = (thread % 2 == 0 ? first() : second())
                        .locks()
                        .tryAcquire(request, LONG)
                        .orElseThrow()) {
                    int seen = counter.get();
                    first().store().readRecord(lease.name()).join();
                    counter.set(seen + 1);
                }
            }
        });
        assertThat(counter).hasValue(40);
    }

    @Clause
    default void aHolderRenewsWhileOthersWait() throws Exception {
        String name = freshName();
        try (Lease holder = first().tryLock(name, 2000).orElseThrow()) {
            assertThat(second().locks().tryAcquire(LockRequest.exclusive(name), Duration.ofMillis(2500)))
                    .isEmpty();
            assertThat(holder.isHeld()).isTrue();
        }
        assertThat(isFree(LockRequest.exclusive(name))).isTrue();
    }

    @Clause
    default void aWaiterGetsTheLockOfADeadHolder() throws Exception {
        Claim dead = claim(freshName(), 1000);
        assertThat(first().store().acquire(dead).join()).isTrue();
        try (Lease lease = second().locks()
                .tryAcquire(dead.request(), Duration.ofSeconds(5))
                .orElseThrow()) {
            assertThat(first().store().renew(dead).join()).isFalse();
            first().store().release(dead).join();
            assertThat(isFree(LockRequest.shared(lease.name()))).isFalse();
        }
    }

    @Clause
    default void anInterruptedWaiterLeavesTheQueue() {
        String name = freshName();
        try (Lease reader = first().locks().tryAcquire(LockRequest.shared(name)).orElseThrow()) {
            CompletableFuture<Thread> thread = new CompletableFuture<>();
            Future<Throwable> waiter = inBackground(() -> {
                thread.complete(Thread.currentThread());
                return catchThrowable(() -> first().locks().tryAcquire(LockRequest.exclusive(name), LONG));
            });
            await().until(() -> !isFree(LockRequest.shared(name)));

            thread.join().interrupt();

            assertThat(waiter).succeedsWithin(LONG).isInstanceOf(InterruptedException.class);
            assertThat(isFree(LockRequest.shared(reader.name()))).isTrue();
        }
    }

    @Clause
    default void aGrantThatRacesWithATimeOutIsPassedOn() {
        String name = freshName();
        Lease holder = first().tryLock(name, 30_000).orElseThrow();
        Claim givingUp = claim(name, 30_000);
        Claim behind = claim(name, 30_000);
        queue(first(), givingUp);
        queue(second(), behind);

        holder.close();
        first().store().release(givingUp).join();

        assertThat(queue(second(), behind)).isEqualTo(QueueResult.GRANTED);
        second().store().release(behind).join();
    }

    @Clause
    default void deadWaitersExpireTogetherEvenAfterAGrant() throws Exception {
        String name = freshName();
        Lease holder = first().tryLock(name, 30_000).orElseThrow();
        for (int i = 0; i < 20; i++) {
            first().store()
                    .queue(claim(name, 30_000), Duration.ofSeconds(2), () -> {})
                    .join();
        }
        holder.close();

        Optional<Lease> lease = second().locks().tryAcquire(LockRequest.exclusive(name), Duration.ofSeconds(5));

        assertThat(lease).isPresent();
        lease.get().close();
    }
}

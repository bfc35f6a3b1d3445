package dev.singleinstance.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Exclusive locks. */
interface ExclusiveClauses extends TwoInstances {

    @Clause
    default void aHeldLockIsBusyUntilItIsClosed() {
        String name = freshName();
        Lease lease = first().tryLock(name, 30_000).orElseThrow();
        assertThat(second().tryLock(name, 30_000)).isEmpty();
        assertThat(first().tryLock(name, 30_000)).isEmpty();

        lease.close();

        assertThat(lease.isHeld()).isFalse();
        try (Lease next = second().tryLock(name, 30_000).orElseThrow()) {
            lease.close();
            assertThat(first().tryLock(name, 30_000)).isEmpty();
            assertThat(next.isHeld()).isTrue();
        }
    }

    @Clause
    default void aLookSeesALockAsBusyUntilItsLastClaimIsGone() {
        String name = freshName() + "{/";
        LockStore looker = second().store();
        Claim holder = claim(name, 30_000);
        Claim waiter = claim(LockRequest.shared(name), 30_000);
        assertThat(looker.isBusy(name).join()).isFalse();

        assertThat(first().store().acquire(holder).join()).isTrue();
        assertThat(looker.isBusy(name).join()).isTrue();
        queue(first(), waiter);
        first().store().release(holder).join();
        assertThat(looker.isBusy(name).join()).isTrue();

        first().store().release(waiter).join();
        assertThat(looker.isBusy(name).join()).isFalse();
    }

    @Clause
    default void aLeaseIsRenewedPastItsTtl() {
        String name = freshName();
        try (Lease lease = first().tryLock(name, 2000).orElseThrow()) {
            await().during(Duration.ofMillis(2800))
                    .until(() -> lease.isHeld() && second().tryLock(name, 2000).isEmpty());
        }
    }

    @Clause
    default void aDeadHoldersLockExpiresAfterItsTtlAndItCannotTouchTheSuccessor() {
        String name = freshName();
        Claim dead = claim(name, 1000);
        long before = System.nanoTime();
        assertThat(first().store().acquire(dead).join()).isTrue();

        Claim successor = claim(name, 30_000);
        await().until(() -> second().store().acquire(successor).join());
        assertThat(Duration.ofNanos(System.nanoTime() - before)).isGreaterThan(Duration.ofMillis(990));

        assertThat(first().store().renew(dead).join()).isFalse();
        first().store().release(dead).join();
        assertThat(second().store().renew(successor).join()).isTrue();
        second().store().release(successor).join();
    }

    @Clause
    default void aRenewalNeverBringsALockBack() {
        Claim claim = claim(freshName(), 30_000);
        assertThat(first().store().acquire(claim).join()).isTrue();
        first().store().release(claim).join();

        assertThat(first().store().renew(claim).join()).isFalse();
        second().tryLock(claim.name(), 30_000).orElseThrow().close();
    }

    @Clause
    default void renewingTogetherRenewsNoClaimThatDoesNotHold() {
        List<Claim> claims =
                IntStream.range(0, 4).mapToObj(i -> claim(freshName(), 30_000)).toList();
        claims.subList(0, 2).forEach(claim -> first().store().acquire(claim).join());
        try (Lease successor = second().tryLock(claims.get(2).name(), 30_000).orElseThrow()) {
            assertThat(first().store().renewTogether(claims).join()).hasSize(4).endsWith(false, false);
            assertThat(successor.isHeld()).isTrue();
        }
        claims.forEach(claim -> first().store().release(claim).join());
    }

    @Clause
    default void namesAreText() {
        String base = freshName();
        List<String> names = Stream.of(
                        "", "{", "%7B", "}", "{a}", " a", "/", "/a", "*", "\r\nDEL x", "é", "è", "😀", "'\"]]")
                .map(suffix -> base + suffix)
                .toList();
        List<Lease> leases = names.stream()
                .map(name -> first().tryLock(name, 30_000).orElseThrow())
                .toList();

        assertThat(names).allMatch(name -> second().tryLock(name, 30_000).isEmpty());
        leases.forEach(Lease::close);
    }

    @Clause
    default void racingThreadsNeverHoldTogether() throws Exception {
        String name = freshName();
        AtomicInteger inside = new AtomicInteger();
        AtomicInteger mostInside = new AtomicInteger();
        AtomicInteger grants = new AtomicInteger();
        inParallel(4, thread -> {
            while (grants.get() < 60) {
                (thread % 2 == 0 ? first() : second()).tryLock(name, 30_000).ifPresent(lease -> {
                    mostInside.accumulateAndGet(inside.incrementAndGet(), Math::max);
                    first().store().readRecord(name).join();
                    grants.incrementAndGet();
                    inside.decrementAndGet();
                    lease.close();
                });
            }
        });
        assertThat(mostInside).hasValue(1);
    }
}

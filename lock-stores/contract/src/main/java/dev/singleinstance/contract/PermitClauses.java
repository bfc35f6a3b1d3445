package dev.singleinstance.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.OwnNames;
import dev.singleinstance.internal.store.Scope;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Locks that a limited number may hold at once. */
interface PermitClauses extends TwoInstances {

    private long waitersFor(String name) {
        return second().store()
                .inspect(name)
                .join()
                .with(second().store().inspect(OwnNames.doorOf(name)).join())
                .waiters();
    }

    @Clause
    default void requestsThatComeTogetherGetAllThePermitsAndNoMore() throws Exception {
        LockRequest request = LockRequest.exclusive(freshName()).withPermits(3);
        List<Lease> granted = new CopyOnWriteArrayList<>();

        inParallel(
                6,
                thread -> (thread % 2 == 0 ? first() : second())
                        .locks()
                        .tryAcquire(request)
                        .ifPresent(granted::add));

        assertThat(granted).hasSize(3);
        granted.remove(0).close();
        assertThat(isFree(request)).isTrue();
        assertThat(List.of(LockRequest.exclusive(request.name()), LockRequest.shared(request.name())))
                .noneMatch(this::isFree);
        granted.forEach(Lease::close);
        try (Lease whole = first().locks().tryAcquire(request.withPermits(1)).orElseThrow()) {
            assertThat(isFree(LockRequest.exclusive(whole.name()).withPermits(256)))
                    .isFalse();
        }
    }

    @Clause
    default void permitsAreGrantedInOrderOfArrival() throws Exception {
        LockRequest request = LockRequest.exclusive(freshName()).withPermits(2);
        List<Integer> served = new CopyOnWriteArrayList<>();
        List<Future<Boolean>> waiters = new ArrayList<>();
        Lease passedOn = first().locks().tryAcquire(request).orElseThrow();
        try (Lease kept = first().locks().tryAcquire(request).orElseThrow()) {
            for (int i = 0; i < 4; i++) {
                int number = i;
                waiters.add(inBackground(() -> {
                    Lease lease = (number % 2 == 0 ? first() : second())
                            .locks()
                            .tryAcquire(request, Duration.ofMinutes(1))
                            .orElseThrow();
                    served.add(number);
                    lease.close();
                    return true;
                }));
                await().pollInterval(Duration.ofMillis(10)).until(() -> waitersFor(kept.name()) == number + 1);
            }
            passedOn.close();
            for (Future<Boolean> waiter : waiters) {
                waiter.get(1, TimeUnit.MINUTES);
            }
        }

        assertThat(served).containsExactly(0, 1, 2, 3);
        assertThat(waitersFor(request.name())).isZero();
    }

    @Clause
    default void aNewcomerDoesNotTakeAPermitThatSomebodyWaitsFor() {
        LockRequest request = LockRequest.exclusive(freshName()).withPermits(2);
        Claim firstInLine = claim(OwnNames.doorOf(request.name()), 30_000);
        assertThat(first().store().acquire(firstInLine).join()).isTrue();

        assertThat(isFree(request)).isFalse();
        first().store().release(firstInLine).join();
        assertThat(isFree(request)).isTrue();
    }

    @Clause
    default void aDeadHoldersPermitIsFreeAfterItsTtl() throws Exception {
        LockRequest request = LockRequest.exclusive(freshName()).withPermits(2);
        for (int number = 1; number <= 2; number++) {
            Scope permit = Scope.ofPermit(number);
            Claim dead = claim(
                    LockRequest.exclusive(request.name()).withRange(permit.from(), permit.to()),
                    number == 1 ? 2000 : 60_000);
            assertThat(first().store().acquire(dead).join()).isTrue();
        }

        assertThat(second().locks().tryAcquire(request, Duration.ofMillis(50))).isEmpty();
        second().locks()
                .tryAcquire(request, Duration.ofSeconds(20))
                .orElseThrow()
                .close();
    }

    @Clause
    default void aWaitForAPermitComesBeforeLaterWaitsForTheWholeName() throws Exception {
        String name = freshName();
        Lease whole = first().tryLock(name, 30_000).orElseThrow();
        Future<Optional<Lease>> permit = inBackground(
                () -> second().locks().tryAcquire(LockRequest.exclusive(name).withPermits(3), Duration.ofMinutes(1)));
        await().pollInterval(Duration.ofMillis(10))
                .until(() -> first().store().inspect(name).join().waiters() == 1);
        Claim later = claim(name, 30_000);
        queue(first(), later);

        whole.close();

        permit.get(20, TimeUnit.SECONDS).orElseThrow().close();
        first().store().release(later).join();
    }
}

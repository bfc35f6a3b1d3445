package dev.singleinstance.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.Lease;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.QueueResult;
import java.util.ArrayList;
import java.util.List;

/** Fencing tokens. */
interface FencingClauses extends TwoInstances {

    @Clause
    default void eachHoldersTokenIsAboveTheLast() {
        String name = freshName();
        List<Long> tokens = new ArrayList<>();
        for (LockRequest request : List.of(
                LockRequest.exclusive(name),
                LockRequest.shared(name),
                LockRequest.exclusive(name).withRange(1, 2),
                LockRequest.exclusive(name))) {
            try (Lease lease = (tokens.size() % 2 == 0 ? first() : second())
                    .locks()
                    .tryAcquire(request)
                    .orElseThrow()) {
                tokens.add(lease.fencingToken());
                assertThat(tokens).endsWith(lease.fencingToken());
            }
        }
        assertThat(tokens).isSorted().doesNotHaveDuplicates();
    }

    @Clause
    default void onlyAHolderGetsAToken() {
        String name = freshName();
        Claim former = claim(name, 30_000);
        assertThat(first().store().acquire(former).join()).isTrue();
        Claim next = claim(name, 30_000);
        queue(second(), next);
        assertThat(second().store().fence(next).join()).isEmpty();
        assertThat(first().store().fence(former).join()).isPresent();

        first().store().release(former).join();

        assertThat(first().store().fence(former).join()).isEmpty();
        assertThat(queue(second(), next)).isEqualTo(QueueResult.GRANTED);
        assertThat(second().store().fence(next).join()).isPresent();
        second().store().release(next).join();
    }
}

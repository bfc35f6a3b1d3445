package dev.singleinstance.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.Lease;
import dev.singleinstance.LockMode;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockState;
import dev.singleinstance.internal.store.QueueResult;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Seeing a lock, and taking it away. */
interface OperatorClauses extends TwoInstances {

    private LockState inspect(String name) {
        return second().store().inspect(name).join();
    }

    @Clause
    default void anOperatorSeesHoldersAndWaitersAndNoToken() {
        String name = freshName() + "{%*";
        Claim reader = claim(LockRequest.shared(name).withRange(-5, Long.MAX_VALUE), 30_000);
        Claim writer = claim(name, 30_000);
        assertThat(first().store().acquire(reader).join()).isTrue();
        queue(first(), writer);

        LockState state = inspect(name);

        assertThat(second().store().lockNames(1000).join().names()).contains(name);
        assertThat(state.waiters()).isOne();
        assertThat(state.waiting()).containsExactly("test");
        assertThat(state.holders()).singleElement().satisfies(holder -> {
            assertThat(List.of(
                            holder.instance(),
                            holder.scope().mode(),
                            holder.scope().from(),
                            holder.scope().to()))
                    .isEqualTo(List.of(Optional.of("test"), LockMode.SHARED, -5L, Long.MAX_VALUE));
            assertThat(holder.timeLeft()).isBetween(Duration.ofSeconds(20), Duration.ofSeconds(30));
        });
        assertThat(state.toString()).doesNotContain(Claim.TOKEN_PREFIX);
        List.of(writer, reader).forEach(claim -> first().store().release(claim).join());
        assertThat(inspect(name).holders()).isEmpty();
    }

    @Clause
    default void aDigestRemovesItsOwnGrantAndNeverASuccessors() {
        String name = freshName();
        Lease evicted = first().tryLock(name, 3000).orElseThrow();
        CompletableFuture<LossReason> told = new CompletableFuture<>();
        evicted.onLoss(told::complete);
        String digest = inspect(name).holders().get(0).digest();

        assertThat(second().store().evict(name, digest).join()).isTrue();

        try (Lease successor = first().tryLock(name, 30_000).orElseThrow()) {
            assertThat(second().store().evict(name, digest).join()).isFalse();
            assertThat(told).succeedsWithin(Duration.ofSeconds(5)).isEqualTo(LossReason.REVOKED);
            assertThat(isFree(LockRequest.exclusive(successor.name()))).isFalse();
        }
    }

    @Clause
    default void aDigestStaysGoodWhenAWaiterArrivesWhoThenMovesUp() {
        String name = freshName();
        assertThat(first().store().acquire(claim(name, 30_000)).join()).isTrue();
        String digest = inspect(name).holders().get(0).digest();
        Claim waiter = claim(name, 30_000);
        queue(first(), waiter);
        assertThat(inspect(name).holders().get(0).digest()).isEqualTo(digest);

        assertThat(second().store().evict(name, digest).join()).isTrue();

        assertThat(queue(first(), waiter)).isEqualTo(QueueResult.GRANTED);
        assertThat(second().store().evict(name, digest).join()).isFalse();
        first().store().release(waiter).join();
    }
}

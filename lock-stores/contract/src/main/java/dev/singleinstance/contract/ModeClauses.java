package dev.singleinstance.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.QueueResult;
import java.time.Duration;
import java.util.List;

/** Shared and range locks. */
interface ModeClauses extends TwoInstances {

    @Clause
    default void aWaitingWriterBarsNewerReadersWhoThenEnterTogether() {
        String name = freshName();
        Lease early = first().locks().tryAcquire(LockRequest.shared(name)).orElseThrow();
        assertThat(isFree(LockRequest.shared(name))).isTrue();
        Claim writer = claim(name, 30_000);
        List<Claim> readers = List.of(claim(LockRequest.shared(name), 30_000), claim(LockRequest.shared(name), 30_000));
        assertThat(queue(second(), writer)).isEqualTo(QueueResult.WAITING);
        assertThat(isFree(LockRequest.shared(name))).isFalse();
        assertThat(readers).allMatch(reader -> queue(first(), reader) == QueueResult.WAITING);

        early.close();
        assertThat(readers).allMatch(reader -> queue(first(), reader) == QueueResult.WAITING);
        assertThat(queue(second(), writer)).isEqualTo(QueueResult.GRANTED);
        second().store().release(writer).join();

        assertThat(readers).allMatch(reader -> queue(first(), reader) == QueueResult.GRANTED);
        readers.forEach(reader -> first().store().release(reader).join());
    }

    @Clause
    default void aDeadReadersShareExpiresWhileAnotherRenews() {
        LockRequest shared = LockRequest.shared(freshName()).withTtl(Duration.ofSeconds(2));
        Claim dead = claim(shared, 1000);
        assertThat(first().store().acquire(dead).join()).isTrue();
        try (Lease live = second().locks().tryAcquire(shared).orElseThrow()) {
            await().during(Duration.ofMillis(2800))
                    .until(() -> live.isHeld() && !isFree(LockRequest.exclusive(shared.name())));
            assertThat(first().store().renew(dead).join()).isFalse();
        }
        assertThat(isFree(LockRequest.exclusive(shared.name()))).isTrue();
    }

    @Clause
    default void aRangeBarsWhatIsInsideItAndNothingElse() {
        LockRequest whole = LockRequest.exclusive(freshName());
        try (Lease range = first().locks().tryAcquire(whole.withRange(100, 200)).orElseThrow()) {
            assertThat(List.of(
                            whole,
                            LockRequest.shared(range.name()),
                            whole.withRange(150, 150),
                            whole.withRange(200, 300),
                            whole.withRange(Long.MIN_VALUE, 100)))
                    .noneMatch(this::isFree);
            assertThat(List.of(whole.withRange(Long.MIN_VALUE, 99), whole.withRange(201, Long.MAX_VALUE)))
                    .allMatch(this::isFree);
        }
        try (Lease all = first().locks().tryAcquire(whole).orElseThrow()) {
            assertThat(isFree(LockRequest.shared(all.name()).withRange(7, 7))).isFalse();
        }
    }

    @Clause
    default void randomHistoriesMatchTheModel() {
        for (int seed = 0; seed < 4; seed++) {
            new ModelHistory(this, seed).play(100);
        }
    }
}

package dev.singleinstance.internal.lease;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.singleinstance.Lease;
import dev.singleinstance.LockLostException;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.LossReason;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.Wire;
import dev.singleinstance.testing.Wire.Fate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** A lease's timing, on a manual clock. The ttl is 30 s throughout. */
class LeaseTest {

    private final ManualTime time = new ManualTime();
    private final MemoryStore store = new MemoryStore(time);
    private final Wire wire = new Wire();
    private final Core core = Core.on(wire.to(store), time, "a");
    private final Core peer = Core.on(store, time, "b");
    private final List<LossReason> losses = new ArrayList<>();

    private Lease take() {
        Lease lease = core.tryLock("x", 30_000).orElseThrow();
        lease.onLoss(losses::add);
        return lease;
    }

    @Test
    void renewsAtAThirdOfTheTtl() {
        take();
        time.advance(9_900);
        assertThat(wire.steps()).containsExactly("acquire");
        time.advance(10_200);
        assertThat(wire.steps()).containsExactly("acquire", "renew", "renew");
    }

    @ParameterizedTest
    @EnumSource(names = {"REQUEST_LOST", "SILENT"})
    void aHolderThatCannotRenewIsToldBeforeTheStoreExpiresItsLock(Fate fate) {
        Lease lease = take();
        wire.decide(step -> fate);
        time.advance(26_900);
        assertThat(lease.isHeld()).isTrue();

        time.advance(200);

        assertThat(losses).containsExactly(LossReason.EXPIRED);
        assertThatThrownBy(lease::ensureHeld)
                .isInstanceOf(LockLostException.class)
                .hasMessageContaining("'x'");
        assertThat(peer.tryLock("x", 30_000)).isEmpty();
    }

    @Test
    void validityCountsFromBeforeTheRequest() {
        wire.decide(step -> {
            time.jump(5_000);
            return Fate.DELIVERED;
        });
        Lease lease = take();
        time.jump(22_000);
        assertThat(lease.isHeld()).isFalse();
    }

    @Test
    void aFrozenHolderLearnsAtItsFirstCheckAndTheLossIsFinal() {
        Lease lease = take();
        time.jump(28_000);
        assertThat(lease.isHeld()).isFalse();

        time.advance(60_000);

        assertThat(lease.isHeld()).isFalse();
        assertThat(losses).containsExactly(LossReason.EXPIRED);
        assertThat(wire.steps()).doesNotContain("renew");
    }

    @ParameterizedTest
    @EnumSource(names = {"REQUEST_LOST", "REPLY_LOST", "SILENT"})
    void aFailedRenewalIsRetriedInsideTheLease(Fate fate) {
        Lease lease = core.tryLock("x", 1000).orElseThrow();
        wire.next(1, "renew", fate);
        time.advance(5_000);
        assertThat(lease.isHeld()).isTrue();
    }

    @Test
    void aStoreThatThrowsEndsNeitherTheRenewalsNorTheCleanUp() {
        Lease kept = take();
        Lease released = core.tryLock("y", 30_000).orElseThrow();
        wire.decide(step -> {
            throw new IllegalStateException("from the test's store");
        });
        released.close();
        time.advance(12_000);
        wire.mend();
        time.advance(1_000);
        assertThat(peer.tryLock("y", 30_000)).isPresent();
        time.advance(60_000);
        assertThat(kept.isHeld()).isTrue();
    }

    @Test
    void aHungHolderLosesItsLeaseAndTheLockThenExpires() {
        Lease lease = core.locks()
                .tryAcquire(LockRequest.exclusive("x").withMaxHold(Duration.ofSeconds(45)))
                .orElseThrow();
        time.advance(44_000);
        assertThat(lease.isHeld()).isTrue();
        time.advance(1_100);

        lease.onLoss(losses::add);
        time.advance(30_000);

        assertThat(losses).containsExactly(LossReason.MAX_HOLD);
        assertThat(peer.tryLock("x", 30_000)).isPresent();
    }

    @Test
    void closingIsNoLossAndLeavesNothingRunning() {
        Lease lease = take();
        lease.close();
        lease.close();
        time.advance(60_000);

        assertThat(losses).isEmpty();
        assertThat(wire.steps()).containsExactly("acquire", "release");
        assertThat(time.isIdle()).isTrue();
    }

    @Test
    void anAcquireWhoseReplyWasLostFindsItsOwnLock() {
        wire.next(1, "acquire", Fate.REPLY_LOST);
        assertThat(take().isHeld()).isTrue();
    }

    @Test
    void anAcquireWithAnUnknownOutcomeIsReleasedAndNeverRenewed() {
        wire.decide(step -> step.equals("acquire") ? Fate.REPLY_LOST : Fate.REQUEST_LOST);
        assertThatThrownBy(this::take).isInstanceOf(LockStoreException.class);
        time.advance(1_000);
        assertThat(peer.tryLock("x", 30_000)).isEmpty();

        wire.mend();
        time.advance(300);

        assertThat(peer.tryLock("x", 30_000)).isPresent();
        assertThat(wire.steps()).doesNotContain("renew");
    }

    @Test
    void aFailedReleaseThrowsNothingAndIsForgottenOnceTheLockHasExpired() {
        Lease lease = take();
        wire.cut();
        lease.close();
        time.advance(31_000);

        assertThat(wire.steps()).doesNotContain("renew");
        assertThat(time.isIdle()).isTrue();
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aCallThatFailsAfterShutdownIsNoOutage(CapturedOutput output) {
        Lease late = core.tryLock("closed-late", 30_000).orElseThrow();
        core.leases().close();
        wire.cut();

        late.close();
        time.advance(1_000);

        assertThat(output).contains("'closed-late' was lost").doesNotContainPattern("is failing.*closed-late");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aCallThatBeganBeforeTheRecoveryOpensNoSecondOutage(CapturedOutput output) {
        assertThat(core.tryLock("straggler", 30_000)).isPresent();
        wire.next(1, "renew", Fate.SILENT);
        time.advance(10_500);
        wire.next(2, "acquire", Fate.REQUEST_LOST);
        assertThatThrownBy(this::take).isInstanceOf(LockStoreException.class);
        take();

        time.advance(2_000);

        assertThat(output).containsPattern("(?s)is failing.*'x'.*has recovered").doesNotContain("'straggler'");

        wire.cut();
        time.advance(15_000);

        assertThat(output).containsPattern("(?s)has recovered.*is failing");
    }

    @Test
    void badRequestsAreRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LockRequest.exclusive(" "))
                .withMessageContaining("blank");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LockRequest.exclusive("x".repeat(513)))
                .withMessageContaining("512");
        LockRequest request = LockRequest.exclusive("x".repeat(512));
        assertThatIllegalArgumentException().isThrownBy(() -> request.withTtl(Duration.ofMillis(999)));
        assertThatIllegalArgumentException().isThrownBy(() -> request.withTtl(Duration.ofHours(25)));
        assertThatIllegalArgumentException().isThrownBy(() -> request.withMaxHold(Duration.ZERO));
    }
}

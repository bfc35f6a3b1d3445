package dev.singleinstance.internal.job.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RunRequest;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestJob;
import dev.singleinstance.testing.Wire;
import org.junit.jupiter.api.Test;

/** An operator's request on an instance that freezes, or loses a reply, in the middle of it. */
class LateRequestsTest {

    private final ManualTime time = new ManualTime();
    private final Wire wire = new Wire();
    private final TestJob job =
            Core.on(wire.to(new MemoryStore(time)), time, "instance").job("job", 30_000);
    private final RunRequest request = new RunRequest("request-1", time.now().plusSeconds(10));

    @Test
    void aResumeThatWakesUpLateLeavesThePause() {
        job.setPaused(true);
        freezeAt("readRecord");

        assertThat(job.jobs()
                        .setPaused(job.job().id(), false, request.notAfter())
                        .join())
                .isFalse();
        assertThat(record().paused()).isTrue();
    }

    @Test
    void aRunThatIsStoredLateDoesNotBegin() {
        freezeAt("writeRecord");

        assertThatThrownBy(() -> job.start(Firing.byOperator(null, request))).isInstanceOf(LockStoreException.class);
        assertThat(request.runIn(record())).isEmpty();
    }

    @Test
    void aRunThatWasStoredAndNeverBeganLeavesItsIdUsable() {
        wire.next(2, "writeRecord", Wire.Fate.REPLY_LOST);

        assertThatThrownBy(() -> job.start(Firing.byOperator(null, request))).isInstanceOf(LockStoreException.class);
        assertThat(job.start(Firing.byOperator(null, request))).isPresent();
    }

    private void freezeAt(String step) {
        wire.decide(next -> {
            if (next.equals(step)) {
                wire.mend();
                time.jump(16_000);
            }
            return Wire.Fate.DELIVERED;
        });
    }

    private JobRecord record() {
        return job.jobs().inspect(job.job().id()).join().state().record();
    }
}

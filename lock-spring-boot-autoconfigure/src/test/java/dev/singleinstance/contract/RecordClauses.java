package dev.singleinstance.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.testing.TestJob;
import java.time.Instant;
import java.util.function.Function;

/** Job records. */
interface RecordClauses extends TwoInstances {

    @Clause
    default void aRecordChangesOnlyByCompareAndSet() {
        String job = freshName();
        LockStore store = first().store();
        assertThat(store.readRecord(job).join()).isEmpty();
        assertThat(store.writeRecord(job, "absent", "one", true).join()).isFalse();
        assertThat(store.writeRecord(job, null, "é one", true).join()).isTrue();
        assertThat(store.writeRecord(job, null, "two", true).join()).isFalse();
        assertThat(store.writeRecord(job, "stale", "two", true).join()).isFalse();
        assertThat(second().store().readRecord(job).join()).contains("é one");
        assertThat(second().store().writeRecord(job, "é one", "two", true).join())
                .isTrue();
        assertThat(store.readRecord(job).join()).contains("two");
    }

    @Clause
    default void aTickRunsOnceAlthoughItsLockIsFreeAgain() {
        String job = freshName();
        Instant tick = Instant.now();
        Function<Instant, Firing> at = instant -> new Firing(Trigger.CRON, instant);

        TestJob.finish(first().job(job, 30_000).start(at.apply(tick)).orElseThrow(), null);

        assertThat(second().job(job, 30_000).start(at.apply(tick))).isEmpty();
        TestJob.finish(
                second().job(job, 30_000).start(at.apply(tick.plusSeconds(1))).orElseThrow(), null);
    }
}

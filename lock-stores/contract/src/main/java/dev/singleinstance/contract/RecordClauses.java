package dev.singleinstance.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.internal.store.LockStore;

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
}

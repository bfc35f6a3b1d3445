package dev.singleinstance.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.LockNames;
import java.util.List;

/** Each job's history, and the list of records. */
interface HistoryClauses extends TwoInstances {

    private void append(String job, int keep, String... entries) {
        for (String entry : entries) {
            assertThat(first().store().appendHistory(job, entry, keep).join()).isTrue();
        }
    }

    private List<String> history(String job, int limit) {
        return second().store().readHistory(job, limit).join().orElseThrow();
    }

    @Clause
    default void aHistoryKeepsItsLastEntriesApartFromTheRecord() {
        String job = freshName();
        assertThat(history(job, 10)).isEmpty();

        append(job + "/{inner}", 3, "another job's");
        append(job, 3, "z", "y", "é\nx", "w");

        assertThat(history(job, 10)).containsExactly("w", "é\nx", "y");
        assertThat(history(job, 1)).containsExactly("w");
        assertThat(first().store().readRecord(job).join()).isEmpty();
        assertThat(isFree(LockRequest.exclusive(job))).isTrue();

        append(job, 1, "alone");

        assertThat(history(job, 10)).containsExactly("alone");
        assertThat(history(job + "/{inner}", 10)).containsExactly("another job's");
    }

    @Clause
    default void recordsAreListedByTheirJobsNames() {
        String start = freshName();
        List<String> jobs = List.of(start, start + "/%7B{a}:job*", start + "é");
        jobs.forEach(
                job -> first().store().writeRecord(job, null, "text", false).join());
        append(start + "-without-a-record", 1, "entry");

        LockNames found = second().store().recordNames(10_000).join();

        assertThat(found.complete()).isTrue();
        assertThat(found.names()).filteredOn(name -> name.contains(start)).containsExactlyInAnyOrderElementsOf(jobs);
    }
}

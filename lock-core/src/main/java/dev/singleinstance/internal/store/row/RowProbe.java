package dev.singleinstance.internal.store.row;

import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.internal.store.RefusedException;
import dev.singleinstance.spi.RowStore;
import dev.singleinstance.spi.RowStore.DueRow;
import dev.singleinstance.spi.RowStore.LockRow;
import dev.singleinstance.spi.RowStore.RecordRow;
import java.time.Instant;
import java.util.Optional;

/** Makes each call of a {@link RowStore} once, so that a database that cannot run one is found out at the start. */
final class RowProbe {

    /** All instances write the same rows, so one that dies here leaves nothing that the next does not remove. */
    private static final JobId KEY = JobId.key("lockStore:probe", "probe");

    private static final String TEXT = "probe";

    private RowProbe() {}

    /** The answers do not matter, since another instance may be at the same rows. */
    static void run(RowStore rows, RowIds ids) {
        LockRow lock = ids.lockRow(KEY.name(), "holds - exclusive all probe");
        rows.writeLock(lock, null, 0);
        rows.readLock(lock.id());
        rows.writeLock(lock, lock.version(), 0);
        rows.deleteLock(lock.id(), lock.version());
        rows.scanLocks(ids.prefix(), 1);

        RecordRow record = ids.rowOf(KEY, TEXT, new Listing(Optional.of(Instant.EPOCH), true, false));
        rows.writeRecord(record, null);
        rows.readRecord(record.id());
        rows.writeRecord(record, TEXT);
        rows.scanDue(record.list(), 0, 1);
        rows.postpone(new DueRow(record.id(), record.name(), TEXT, 0), 1);
        rows.scanNames(record.list(), false, "", 1);
        try {
            rows.appendHistory(record.id(), true, TEXT, 1);
            rows.readHistory(record.id(), 1);
        } catch (RefusedException e) {
            if (!e.isDenied()) {
                throw e;
            }
        }
        rows.deleteRecord(record.id(), TEXT);
    }
}

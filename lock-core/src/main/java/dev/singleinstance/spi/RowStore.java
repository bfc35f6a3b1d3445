package dev.singleinstance.spi;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A database in which the starter can keep its locks and jobs. Define a bean of this type, and the starter uses it. The
 * rules of locks and jobs are the starter's: the store only reads rows, changes one if it is still as the caller saw it,
 * and scans rows in order. Extend {@code RowStoreContract}, from the artifact {@code lock-store-contract}, to test yours.
 *
 * <p>Methods block, and are called on the starter's own threads, several at once. Each must go to the primary server,
 * outside any transaction of the application's. A write is atomic, and must survive a failover once it has returned. A
 * method that throws may have taken effect. Text is compared exactly, and ordered by its UTF-8 bytes. An id is 64
 * hexadecimal digits, and a lock and a record can have the same one.
 */
public interface RowStore {

    /**
     * A lock that is held.
     *
     * @param version differs with each write
     * @param fleet the application's {@code lock.key-prefix}
     * @param ledger the holders and waiters. It is secret, since it lets one release the lock
     */
    record LockRow(String id, long version, String fleet, String name, String ledger) {
        @Override
        public String toString() {
            return "LockRow[" + name + "]";
        }
    }

    /**
     * What a read of a lock found. Times are microseconds since the epoch, on the store's clock.
     *
     * @param now no earlier than the call
     * @param ledger empty if there is no row. An expired row is returned like any other
     */
    record LockReading(long now, long version, String ledger, long expires) {
        public static LockReading absent(long now) {
            return new LockReading(now, 0, "", 0);
        }

        @Override
        public String toString() {
            return "LockReading[version " + version + "]";
        }
    }

    /**
     * What is remembered of a job, a key or a shard.
     *
     * @param list the id that the rows of one scan have in common
     * @param due milliseconds since the epoch, or null for never
     */
    record RecordRow(
            String id,
            String list,
            String name,
            String text,
            @Nullable Long due,
            boolean scheduled,
            boolean failing) {}

    /** A record that has a due time. */
    record DueRow(String id, String name, String text, long due) {}

    /**
     * Creates or checks tables and indexes. It is called before any other method, and again until it has succeeded.
     *
     * @param timeout when callers stop waiting for a method. Give it to the driver, so that the thread comes back too
     */
    void prepare(Duration timeout);

    /** Reads a lock, and the store's clock with it. */
    LockReading readLock(String id);

    /**
     * Writes the lock if its row has the expected version, where null stands for no row. False otherwise.
     *
     * @param keepMicros the row expires this long after now, by the store's clock
     */
    boolean writeLock(LockRow row, @Nullable Long expectedVersion, long keepMicros);

    /** Deletes the lock if its row has that version. False otherwise. */
    boolean deleteLock(String id, long expectedVersion);

    /** Deletes some or all locks that have expired, and says whether there were any. */
    boolean deleteExpiredLocks();

    /** The names of up to {@code limit} of the fleet's locks that have not expired, in any order. */
    List<String> scanLocks(String fleet, int limit);

    /** A record's text. */
    Optional<String> readRecord(String id);

    /** Writes the record if its row has the expected text, where null stands for no row. False otherwise. */
    boolean writeRecord(RecordRow row, @Nullable String expectedText);

    /** Deletes the record and its history if its row has that text. False otherwise. */
    boolean deleteRecord(String id, String expectedText);

    /** A page of the list's records that have a due time, earliest first. The limit is above 0. */
    List<DueRow> scanDue(String list, int skip, int limit);

    /** Changes a record's due time if its row still has that text and that due time. False otherwise. */
    boolean postpone(DueRow row, long due);

    /** In order, the names from {@code from} on of the list's failing records, or else of its scheduled ones. The limit is above 0. */
    List<String> scanNames(String list, boolean failing, String from, int limit);

    /**
     * Adds an entry to the history of that id, and drops the oldest so that {@code keep} are left.
     *
     * @param needsRecord whether to add nothing if there is no record with that id
     */
    void appendHistory(String id, boolean needsRecord, String entry, int keep);

    /** The last entries, newest first. The limit is above 0. */
    List<String> readHistory(String id, int limit);

    /** How many calls on locks may be under way at once. There can be as many on records, and half as many on histories. */
    default int parallelism() {
        return 16;
    }

    /** Closes the connections that the store has opened for itself. The next call connects again. */
    default void disconnect() {}
}

package dev.singleinstance.internal.store.row;

import dev.singleinstance.spi.RowStore.DueRow;
import dev.singleinstance.spi.RowStore.LockRow;
import dev.singleinstance.spi.RowStore.RecordRow;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link RowStore} can do for many rows in one call, and so with one commit. A change of a row that is locked at
 * that moment is answered with false. Blocks.
 */
public interface BulkRows {

    /** The expected version is the one to replace or delete. An insert has none. */
    record LockChange(LockRow row, long expected, long keepMicros) {}

    /**
     * Inserts the lock, or deletes it by its version, together with a change of the record that has the same id.
     *
     * @param record null to delete the record
     */
    record RowMove(
            LockChange lock,
            boolean starts,
            String expectedText,
            @Nullable RecordRow record) {}

    record Append(String id, boolean needsRecord, String entry, int keep) {}

    /** The rows that were taken, and the earliest due time among the others. */
    record Taken(List<DueRow> rows, OptionalLong next) {}

    List<Boolean> insertLocks(List<LockChange> changes);

    List<Boolean> updateLocks(List<LockChange> changes);

    List<Boolean> deleteLocks(List<LockChange> changes);

    List<Boolean> wave(List<RowMove> moves);

    /** Postpones the list's first records that are due, passing over those that are locked. */
    Taken takeDue(String list, long now, int limit, long until);

    void appendHistories(List<Append> entries);
}

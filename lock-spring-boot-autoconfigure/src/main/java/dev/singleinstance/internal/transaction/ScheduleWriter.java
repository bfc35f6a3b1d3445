package dev.singleinstance.internal.transaction;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.job.rules.KeyChange;
import dev.singleinstance.internal.job.run.KeySchedules;
import dev.singleinstance.internal.store.LockedKeys;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;

/** Makes changes of schedule follow the caller's transaction, if there is one. */
public final class ScheduleWriter {

    /** Finds the store's records in a transaction that is about to commit. Empty if it is on another database. */
    public interface Joiner {
        Joiner NONE = transaction -> Optional.empty();

        Optional<LockedKeys> join(@Nullable TransactionExecution transaction);
    }

    private final KeySchedules keys;
    private final Joiner joiner;

    public ScheduleWriter(KeySchedules keys, Joiner joiner) {
        this.keys = keys;
        this.joiner = joiner;
    }

    /** Returns what {@link KeySchedules#answerTo} says, or true for a plain {@code schedule} in a transaction. */
    public boolean write(KeyChange change) {
        PendingSchedules transaction = PendingSchedules.ofThisThread().orElse(null);
        if (transaction == null || TestsTransaction.isCurrent()) {
            return writeNow(change);
        }
        boolean answer = (change.schedule() != null && !change.onlyIfAbsent()) || Futures.await(keys.answerTo(change));
        if (answer || !change.onlyIfAbsent()) {
            transaction.add(this, change);
        }
        return answer;
    }

    boolean writeNow(KeyChange change) {
        return Futures.await(keys.apply(change));
    }

    /** Empty if they cannot be part of that transaction. Otherwise what is left to do after its commit. */
    Optional<Runnable> writeIn(@Nullable TransactionExecution transaction, List<KeyChange> changes) {
        return joiner.join(transaction).map(records -> keys.applyIn(records, changes));
    }
}

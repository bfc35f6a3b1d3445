package dev.singleinstance.internal.steps;

import static java.util.stream.Collectors.groupingBy;

import dev.singleinstance.internal.job.run.Run;
import dev.singleinstance.internal.steps.MarkerTable.Row;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The steps that one transaction has done. Code that runs after them can still catch an error that undid them. */
final class Uncommitted implements TransactionSynchronization {

    /** The transaction has begun to commit or to roll back. */
    boolean over;

    private final List<PendingMarker> steps = new ArrayList<>();
    private final List<Run> runs = new ArrayList<>();
    private final IdentityHashMap<Object, Integer> stepsAtSavepoint = new IdentityHashMap<>();
    private boolean entered;
    private boolean moreCodeRuns;

    /** True the first time. */
    boolean enter() {
        boolean first = !entered;
        entered = true;
        return first;
    }

    /** @param own whether the transaction was begun for this step, and so commits next */
    void add(PendingMarker finished, Run run, boolean own) {
        steps.add(finished);
        runs.add(run);
        boolean synchronizing = TransactionSynchronizationManager.isSynchronizationActive();
        moreCodeRuns |= !own
                || (synchronizing
                        && !TransactionSynchronizationManager.getSynchronizations()
                                .isEmpty());
        if (synchronizing) {
            TransactionSynchronizationManager.registerSynchronization(this);
        }
    }

    @Override
    public void savepoint(Object savepoint) {
        stepsAtSavepoint.put(savepoint, steps.size());
    }

    /** The caller undoes these steps on purpose. A savepoint that is not known was set before the first. */
    @Override
    public void savepointRollback(Object savepoint) {
        steps.subList(Math.min(steps.size(), stepsAtSavepoint.getOrDefault(savepoint, 0)), steps.size())
                .clear();
        runs.subList(steps.size(), runs.size()).clear();
    }

    /** Throws if the commit would not include every step. */
    void check() {
        if (steps.isEmpty() || !moreCodeRuns) {
            return;
        }
        if (!steps.get(0).table().database().endsTransactionsItself()) {
            steps.get(0).checkNotAborted();
            return;
        }
        for (List<PendingMarker> alike : steps.stream()
                .collect(groupingBy(step -> List.of(
                        step.table(), ByteBuffer.wrap(step.markers().get(0).tickId()))))
                .values()) {
            PendingMarker first = alike.get(0);
            List<Row> markers =
                    alike.stream().map(step -> step.markers().get(0)).toList();
            if (!MarkerTable.stillThere(() -> first.table().hasAll(markers))) {
                throw first.rolledBack(null);
            }
        }
    }

    /** The run of each step. */
    List<Run> runs() {
        return runs;
    }

    List<MarkerTable> tables() {
        return steps.stream().map(PendingMarker::table).distinct().toList();
    }
}

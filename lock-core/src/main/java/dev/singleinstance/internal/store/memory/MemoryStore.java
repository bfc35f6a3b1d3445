package dev.singleinstance.internal.store.memory;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.row.RowLockStore;
import java.time.Duration;
import java.util.Optional;

/** Keeps locks and records in one application context, with the rules of a real store. Each answer is there at once. */
public final class MemoryStore extends RowLockStore {

    public MemoryStore(Timekeeper time) {
        super(new MemoryRows(time), Optional::empty, true, "", Duration.ofSeconds(2), time);
    }

    /** Simulated instances share one store, and each closes it. */
    @Override
    public void close() {}
}

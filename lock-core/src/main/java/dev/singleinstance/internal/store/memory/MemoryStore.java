package dev.singleinstance.internal.store.memory;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.row.RowLockStore;
import java.time.Duration;
import java.util.Optional;

/** Keeps locks and records in one application context, with the rules of a real store. Each answer is there at once. */
public final class MemoryStore extends RowLockStore {

    private final MemoryRows rows;

    public MemoryStore(Timekeeper time) {
        this(new MemoryRows(time.real()), time.real());
    }

    private MemoryStore(MemoryRows rows, Timekeeper time) {
        super(rows, Optional::empty, true, "", Duration.ofSeconds(2), time);
        this.rows = rows;
    }

    /** Returns what puts the records back as they are now, without their histories. Locks stay as they are. */
    public Runnable snapshot() {
        return rows.snapshot();
    }

    /** Simulated instances share one store, and each closes it. */
    @Override
    public void close() {}
}

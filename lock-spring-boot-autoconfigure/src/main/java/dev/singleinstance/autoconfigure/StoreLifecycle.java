package dev.singleinstance.autoconfigure;

import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.jdbc.JdbcStore;
import dev.singleinstance.internal.store.row.RowLockStore;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;

/** Checks a store on rows at the start, and leaves no socket open in a stopped context, which a CRaC checkpoint would refuse. */
final class StoreLifecycle implements SmartLifecycle, ApplicationListener<ContextClosedEvent> {

    private final LockStore store;
    private final ApplicationContext context;
    private volatile boolean running;
    private volatile boolean closing;

    StoreLifecycle(LockStore store, ApplicationContext context) {
        this.store = store;
        this.context = context;
    }

    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        if (event.getApplicationContext().equals(context)) {
            closing = true;
        }
    }

    @Override
    public void start() {
        if (store instanceof JdbcStore) {
            var unused = context.getBean(DatabaseMigrations.class);
        }
        if (store instanceof RowLockStore rows) {
            rows.verify();
        }
        running = true;
    }

    /** A context that is closing keeps its connections, since a bean may release a lock when it is destroyed. */
    @Override
    public void stop() {
        running = false;
        if (!closing) {
            store.disconnect();
        }
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** Starts first, and stops last, after everything that could still use a lock. */
    @Override
    public int getPhase() {
        return Integer.MIN_VALUE;
    }
}

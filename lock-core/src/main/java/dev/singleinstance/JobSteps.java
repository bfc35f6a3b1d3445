package dev.singleinstance;

/**
 * Commits a piece of a job's database work, a step, at most once per tick. Inject it as a bean; it exists if the
 * application has a {@code DataSource} and a transaction manager.
 *
 * <pre>{@code
 * for (Account account : accounts.all()) {
 *     steps.once(account.id(), () -> invoices.add(account));
 * }
 * }</pre>
 *
 * <p>Each step inserts a marker row in the same transaction as its work, so both commit or neither does. When the tick
 * runs again, as in a retry or a rerun, the steps that have a marker are skipped. That holds even if two instances
 * believe that they have the job's lock. Work outside the transaction, such as an HTTP call, can still repeat.
 *
 * <p>If a daily cron is moved to another time of the same day, both ticks of that day share their steps.
 */
public interface JobSteps {

    /**
     * Runs the work, unless this tick has already committed a step of this name. The work joins the transaction that is
     * in progress, or else gets a new one. If another run is doing the same step right now, this waits to see whether
     * that one commits. A wait that ends in a deadlock or a time-out is repeated while the lease is held, unless the step
     * has joined your transaction. In one that is marked rollback-only, this throws {@code UnexpectedRollbackException}.
     *
     * <p>If the work throws, the exception is passed on. A new transaction is then rolled back, and a joined one is
     * marked as rollback-only. The step is not done, even if its work has committed halfway, as {@code TRUNCATE} does on
     * MySQL. With a database or a schema per tenant, each has its own steps.
     *
     * @param step names the step within its tick: any text of up to 512 characters, compared exactly
     * @return false if the work was skipped
     * @throws IllegalStateException if this thread is not in a {@link SingleInstance} method, or is in a reactive one;
     *     if a job that has ticks was called directly, for which there is {@link JobHandle#runTick}; if the tick's
     *     markers may have been deleted for their age; if the table of markers is missing; or if the work caught an
     *     error for which the database gave up the transaction
     * @throws LockLostException if the job has lost its lease, unless it has {@code interruptOnLoss = false}
     */
    boolean once(String step, Runnable work);
}

/**
 * The public API. Start at {@link dev.singleinstance.SingleInstance} for scheduled jobs, and at
 * {@link dev.singleinstance.WithLock} or {@link dev.singleinstance.LockManager} for locks in other code.
 *
 * <p>A <em>tick</em> is one instant of a job's schedule. A <em>firing</em> is one instance's attempt at a tick, and a
 * <em>run</em> is one execution of the job's method. A <em>direct call</em> is a call of that method from your own
 * code, and not from the scheduler.
 *
 * <p>The <em>store</em> is the server that keeps the locks, and for each job a <em>record</em> of its recent runs. A
 * <em>lease</em> is a lock that is held, and is renewed in the background. Whoever has it is the <em>holder</em>. If
 * the renewals stop, the lock expires after its <em>ttl</em>, or time to live. The <em>fleet</em> is all instances of
 * your application that share the store.
 */
@NullMarked
package dev.singleinstance;

import org.jspecify.annotations.NullMarked;

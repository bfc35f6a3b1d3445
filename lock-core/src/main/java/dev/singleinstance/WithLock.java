package dev.singleinstance;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean's method under a lock that all instances share. If the lock is not granted within {@link #maxWait()}, the
 * call throws {@link LockBusyException} and the method does not run.
 *
 * <p>The lock is taken before the method's own transaction begins, and released after it ends. If the caller is already
 * in a transaction, the lock is held until that one completes. If the method returns a {@code CompletionStage}, the
 * lock is held until that stage completes. A caller that cancels the call ends its wait for the lock, but neither cancels
 * the method's stage nor releases the lock. A subtype of your own cannot be wrapped, so a cancel does reach that.
 *
 * <p>Once the lock is granted, the entities that Hibernate has already loaded on the thread, as under open-in-view, are
 * brought up to date. They stay managed, and keep the caller's own changes. Collections mapped as arrays are left out.
 *
 * <p>A nested call on the same thread reuses the lock that the thread holds. If it asks for an exclusive lock while the
 * thread holds a shared one, it throws {@link IllegalStateException}.
 *
 * <p>Several of these on one method are taken in the order of their names, all or none, so opposing calls cannot wait for
 * each other. Each {@link #maxWait()} counts from the call. Equal names count once, in the stronger mode.
 *
 * <p>On a reactive or {@code suspend} method, each subscription takes the lock and holds it until it ends or is
 * cancelled. If the lease is lost, the work is cancelled and the subscriber gets {@link LockLostException}. A commit
 * that is already under way still goes through.
 *
 * <p>String attributes take {@code ${placeholders}}. Durations need a unit: {@code 30s} or {@code PT30S}.
 */
@Documented
@Repeatable(WithLocks.class)
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface WithLock {

    /**
     * The lock's name, as a SpEL template over the arguments: {@code "order:#{#orderId}"}. If an expression in it gives
     * null, the call throws {@link IllegalArgumentException}.
     */
    String name();

    /** How long to wait for the lock. Default: not at all. */
    String maxWait() default "";

    /** Whether other holders may share the lock. */
    LockMode mode() default LockMode.EXCLUSIVE;

    /**
     * How many calls may hold the name at once in the whole fleet, up to 256. The default, 1, is the whole name, and excludes
     * all permits of that name. More than 1 cannot be combined with {@link LockMode#SHARED}.
     */
    int permits() default 1;

    /**
     * How long the lock outlives an instance that dies while holding it, from 1 s to 1 day. It does not limit how long
     * the method may take. Default: {@code lock.ttl}.
     */
    String ttl() default "";

    /** Whether losing the lease interrupts the method's thread and rolls back every transaction on it from then on. */
    boolean interruptOnLoss() default true;
}

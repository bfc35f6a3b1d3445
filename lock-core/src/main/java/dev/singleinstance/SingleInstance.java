package dev.singleinstance;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs each tick of a {@code @Scheduled} method on only one instance of your application. A tick is one instant of the
 * schedule. The instance that runs it holds a lock, which is renewed for as long as the run takes.
 *
 * <pre>
 * &#64;Scheduled(cron = "0 0 2 * * *", zone = "UTC")
 * &#64;SingleInstance(name = "billing-run")
 * void bill() { ... }
 * </pre>
 *
 * <p>You can also call the method from your own code. Such a direct call runs if the lock is free, and the next tick
 * still runs as usual. If the lock is busy, the call is skipped and returns {@code null}, an empty {@code Optional} or
 * a completed stage. If the lock is busy though no run is going, the call first waits for up to a second.
 *
 * <p>If the method returns a {@code CompletionStage}, the lock is held until that completes. On a reactive or
 * {@code suspend} method, each subscription takes the lock and holds it until it ends or is cancelled. If the lease is
 * lost, the work is cancelled and the subscriber gets {@link LockLostException}. Subscribing again after a failure
 * runs the same tick again.
 *
 * <p>It also works as a meta-annotation, and on a method that you override or implement.
 *
 * <p>String attributes take {@code ${placeholders}}. Durations need a unit: {@code 30s} or {@code PT30S}. The
 * properties under {@code lock.jobs.<name>} override the attributes, and those under {@code lock.defaults} stand in for the ones that are not set.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface SingleInstance {

    /**
     * The name of the job and of its lock. The default is the class's full name, a dot and the method's name. It is
     * safer to set one: if a refactoring changes the name, the old and the new version each run every tick during that
     * deploy.
     */
    String name() default "";

    /**
     * How long the lock outlives an instance that dies while holding it, from 1 s to 1 day. It does not limit how long
     * a run may take. Default: {@code lock.ttl}.
     */
    String ttl() default "";

    /**
     * The longest that a run may take. After that it counts as hung and loses its lease, so that later ticks can run.
     * It is not retried or rerun. Default: no limit.
     */
    String maxRuntime() default "";

    /** Whether losing the lease interrupts the job's thread and rolls back every transaction on it from then on. */
    boolean interruptOnLoss() default true;

    /**
     * How many times a tick is started again after its instance died or could not renew its lease. If it is above 0, a
     * run that a shutdown has to stop is handed over to another instance, which uses up no rerun.
     *
     * <p>Unless set, it is 3 for a run that is safe to repeat, and otherwise 0. A run is safe to repeat if it is a
     * {@linkplain JobSchedule#once one-off}, has called {@link JobSteps#once}, or its job has {@link #retries()}.
     */
    int reruns() default Integer.MIN_VALUE;

    /**
     * How many times a tick is started again after the method threw. Such a retry may run on any instance, and no lock
     * or thread is held while it waits. Unless set, it is 10 for a {@linkplain JobSchedule#once one-off}, and otherwise 0.
     */
    int retries() default Integer.MIN_VALUE;

    /**
     * The wait before the first retry. It doubles with each further retry, up to an hour. A delay of an hour or more
     * stays as it is. Default: 10 s.
     */
    String retryDelay() default "";

    /**
     * How old a missed cron tick may be and still run late, as after all instances or the store were down. The default is one
     * hour for a cron of {@code @Scheduled}, and {@code 0s} turns it off. For a key it is an expiry, with no default.
     */
    String catchUpWithin() default "";

    /**
     * Whether only the newest missed tick runs late, or every one. {@link CatchUp#EVERY} needs a
     * {@link #catchUpWithin()}.
     */
    CatchUp catchUp() default CatchUp.NEWEST;

    /**
     * Splits each tick into this many shards, up to 1,024, which can run side by side. The method is called once per
     * shard, on any instance that has a free worker, and asks {@link LockContext#shard()} which part of the work to do.
     * A shard that fails is retried or rerun without the others.
     */
    int shards() default 1;

    /**
     * How many keys or shards of this job may run at once in the whole fleet, up to 256. The others stay due, and hold no
     * worker. A direct call of a key counts too, and is skipped if the limit is still reached after a second. 0 is no limit.
     */
    int maxConcurrent() default 0;
}

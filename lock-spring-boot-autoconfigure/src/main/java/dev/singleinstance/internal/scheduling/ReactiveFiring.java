package dev.singleinstance.internal.scheduling;

import dev.singleinstance.internal.job.run.Firing;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.reactivestreams.Publisher;
import org.springframework.core.CoroutinesUtils;
import org.springframework.core.KotlinDetector;
import org.springframework.scheduling.support.DefaultScheduledTaskObservationConvention;
import org.springframework.scheduling.support.ScheduledTaskObservationContext;
import org.springframework.scheduling.support.ScheduledTaskObservationDocumentation;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import reactor.core.publisher.Flux;
import reactor.util.context.Context;

/**
 * Fires a reactive job: calls its method and subscribes to the result. Spring would call it once and subscribe at each
 * tick, which leaves no call to carry the firing.
 */
public final class ReactiveFiring {

    private static final Log log = LogFactory.getLog(ReactiveFiring.class);

    private ReactiveFiring() {}

    /** Completes as the subscription does. */
    public static CompletableFuture<?> subscribe(
            Object proxy, Method method, Firing firing, Observation parent, Object... arguments) {
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        Context context = parent.isNoop() ? Context.empty() : Context.of(ReactiveMethods.OBSERVATION_KEY, parent);
        // Around the subscription too, since only that calls a suspend function.
        FiringCarrier.carry(
                proxy,
                method,
                firing,
                () -> Flux.defer(() -> call(proxy, method, arguments))
                        .subscribe(null, done::completeExceptionally, () -> done.complete(true), context));
        return done;
    }

    /** Observes the task and logs its failure, and holds the scheduler's thread for a fixed delay, all as Spring does. */
    public static void runTask(
            Object proxy, Method method, Firing firing, ObservationRegistry observations, boolean wait) {
        ScheduledTaskObservationContext context = new ScheduledTaskObservationContext(proxy, method);
        Observation observation = ScheduledTaskObservationDocumentation.TASKS_SCHEDULED_EXECUTION
                .observation(null, new DefaultScheduledTaskObservationConvention(), () -> context, observations)
                .start();
        CountDownLatch ended = new CountDownLatch(wait ? 1 : 0);
        var unused = subscribe(proxy, method, firing, observation).whenComplete((done, failure) -> {
            ended.countDown();
            if (failure == null) {
                context.setComplete(true);
            } else {
                log.error("The scheduled method " + ClassUtils.getQualifiedMethodName(method) + " failed", failure);
                observation.error(failure);
            }
            observation.stop();
        });
        try {
            ended.await();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static Publisher<?> call(Object proxy, Method method, Object[] arguments) {
        if (KotlinDetector.isSuspendingFunction(method)) {
            return CoroutinesUtils.invokeSuspendingFunction(method, proxy, arguments);
        }
        ReflectionUtils.makeAccessible(method);
        return ReactiveMethods.adapterOf(method)
                .orElseThrow()
                .toPublisher(ReflectionUtils.invokeMethod(method, proxy, arguments));
    }
}

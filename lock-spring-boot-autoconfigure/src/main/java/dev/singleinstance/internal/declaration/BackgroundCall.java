package dev.singleinstance.internal.declaration;

import static dev.singleinstance.internal.Text.quote;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.run.StagedCrash;
import dev.singleinstance.internal.scheduling.FiringCarrier;
import dev.singleinstance.internal.scheduling.ReactiveFiring;
import dev.singleinstance.internal.scheduling.ReactiveMethods;
import dev.singleinstance.internal.store.JobId;
import io.micrometer.observation.Observation;
import java.lang.ref.Cleaner;
import java.lang.reflect.Method;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.interceptor.AsyncExecutionInterceptor;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.task.TaskDecorator;
import org.springframework.util.ReflectionUtils;

/** One call of a job's method through its proxy, on a background thread, followed to its outcome. */
public final class BackgroundCall {

    private static final Log log = LogFactory.getLog(BackgroundCall.class);

    /** Apart, so that its thread starts only when it is needed. */
    private static final class Dropped {
        static final Cleaner CALLS = Cleaner.create();
    }

    private final JobId job;
    private final Timekeeper time;
    private final CompletableFuture<JobRunEvent> result = new CompletableFuture<>();

    // The firing is not a field, since that would keep it from being collected.
    private BackgroundCall(JobId job, Timekeeper time) {
        this.job = job;
        this.time = time;
    }

    /** Completes on a background thread too. */
    public static CompletableFuture<JobRunEvent> start(
            JobId job, JobMethods.Declaration declaration, Firing firing, Timekeeper time) {
        BackgroundCall call = new BackgroundCall(job, time);
        var unused = firing.result().thenAcceptAsync(call.result::complete, time::offload);
        time.offload(() -> call.run(declaration, firing));
        return call.result;
    }

    /** For a worker, which has its thread already. It may complete on the store's. */
    static CompletableFuture<JobRunEvent> onThisThread(
            JobId job, JobMethods.Declaration declaration, Firing firing, Timekeeper time, TaskDecorator decorator) {
        BackgroundCall call = new BackgroundCall(job, time);
        decorator.decorate(() -> call.run(declaration, firing)).run();
        var unused = firing.result().thenAccept(call.result::complete);
        return call.result;
    }

    private void run(JobMethods.Declaration declaration, Firing firing) {
        var unused = Futures.catching(() -> invoke(declaration, firing)).whenComplete((handedOver, failure) -> {
            if (failure != null) {
                failed(firing, Futures.cause(failure));
            } else if (!handedOver && !firing.verdict().isDone()) {
                neverArrived();
            }
        });
    }

    /** Completes when the caller's part is over: with true if an executor has taken the call, and may run it later. */
    private CompletableFuture<Boolean> invoke(JobMethods.Declaration declaration, Firing firing) {
        Object proxy = declaration.proxy().get();
        Method method = AopUtils.selectInvocableMethod(declaration.method().method(), proxy.getClass());
        ReflectionUtils.makeAccessible(method);
        Object[] arguments = job.key().map(declaration.keys()).stream().toArray();
        if (ReactiveMethods.isReactive(method)) {
            return ReactiveFiring.subscribe(proxy, method, firing, Observation.NOOP, arguments)
                    .thenApply(done -> false);
        }
        boolean async = isAsync(proxy, declaration.method());
        if (async) {
            // An executor that discards a task tells nobody. The only sign is that the task's firing becomes garbage.
            CompletableFuture<?> verdict = firing.verdict();
            Dropped.CALLS.register(firing, () -> {
                if (!verdict.isDone()) {
                    neverArrived();
                }
            });
        }
        AtomicReference<@Nullable Object> returned = new AtomicReference<>();
        FiringCarrier.carry(
                proxy, method, firing, () -> returned.set(ReflectionUtils.invokeMethod(method, proxy, arguments)));
        return returned.get() instanceof CompletionStage<?> stage
                ? completedFuture(stage).thenCompose(own -> own.thenApply(value -> false))
                : completedFuture(async);
    }

    private static boolean isAsync(Object bean, GuardedMethod method) {
        return bean instanceof Advised proxy
                && Stream.of(proxy.getAdvisors())
                        .anyMatch(advisor -> advisor.getAdvice() instanceof AsyncExecutionInterceptor
                                && advisor instanceof PointcutAdvisor async
                                && async.getPointcut().getClassFilter().matches(method.type())
                                && async.getPointcut().getMethodMatcher().matches(method.method(), method.type()));
    }

    private void failed(Firing firing, Throwable failure) {
        // If it was skipped, the operator has the reason as an answer.
        if (firing.verdict().getNow(Optional.empty()).isEmpty() && !(failure instanceof StagedCrash.InstanceDied)) {
            String hint = failure instanceof NoSuchElementException
                            && firing.isByOperator()
                            && firing.tick().isEmpty()
                    ? ". Such a run has no tick, so if the job needs scheduledAt(), give one: with JobHandle.runTick,"
                            + " or as scheduledAt in the endpoint's request"
                    : "";
            log.error(
                    "Job " + quote(job.name()) + " failed"
                            + (firing.isByOperator() ? " when it was run by an operator" : "") + hint,
                    failure);
        }
        if (!firing.verdict().isDone()) {
            time.offload(() -> result.completeExceptionally(failure));
        }
    }

    private void neverArrived() {
        String message = "Job " + quote(job.name()) + " was not run: an executor dropped the call, or an aspect"
                + " that comes before @SingleInstance did not proceed";
        time.offload(() -> {
            log.error(message);
            result.completeExceptionally(new IllegalStateException(message));
        });
    }
}

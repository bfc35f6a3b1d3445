package dev.singleinstance.internal.aspect;

import static dev.singleinstance.internal.Text.quote;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.declaration.JobMethods;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.run.Job;
import dev.singleinstance.internal.job.run.Run;
import dev.singleinstance.internal.scheduling.FiringCarrier;
import dev.singleinstance.internal.scheduling.ReactiveMethods;
import dev.singleinstance.internal.store.JobId;
import io.micrometer.common.KeyValues;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Guards {@code @SingleInstance} methods. Its order puts it outside a transaction, so that the lock outlasts the commit. */
@Aspect
@Order(Ordered.HIGHEST_PRECEDENCE + 1000)
public final class SingleInstanceAspect {

    private static final Log log = LogFactory.getLog(SingleInstanceAspect.class);

    private final JobMethods jobs;
    private final Timekeeper time;
    private final ObservationRegistry observations;

    public SingleInstanceAspect(JobMethods jobs, Timekeeper time, ObservationRegistry observations) {
        this.jobs = jobs;
        this.time = time;
        this.observations = observations;
    }

    /** {@link AspectAdvisor} does the matching. */
    @Around("@annotation(dev.singleinstance.SingleInstance)")
    @SuppressWarnings("FutureReturnValueIgnored") // The proxy returns the stage to the caller.
    public @Nullable Object guard(ProceedingJoinPoint joinPoint) throws Throwable {
        InterceptedCall call = InterceptedCall.of(joinPoint);
        Job job = jobs.job(call.method());
        Firing firing = FiringCarrier.firingOf(call.invocation());
        JobId id = firing.member()
                .orElseGet(
                        () -> job.settings().keyed() ? jobs.keyOf(job, joinPoint.getArgs()[0]) : job.id());
        if (call.isReactive()) {
            return ReactiveCall.guard(call, admission(call, id, firing), time);
        }
        if (ReactiveMethods.isOnEventLoop() && call.canStartLater()) {
            return ReturnedStage.later(admission(call, id, firing), time);
        }
        Run run = Futures.await(jobs.start(id, firing)).orElse(null);
        if (run != null) {
            Object result = new GuardedCall(contextOf(call, firing, run, () -> {})).proceed(time);
            if (result instanceof CompletionStage<?> stage
                    && !firing.isDirect()
                    && firing.member().isEmpty()) {
                // Spring's scheduler ignores the stage, and so would never show why it failed.
                stage.exceptionally(failure -> {
                    log.error("Job " + quote(job.name()) + " failed", Futures.cause(failure));
                    return null;
                });
            }
            return result;
        }
        if (firing.failure().isPresent()) {
            // A retry that returned quietly would pass for a success.
            throw firing.failure().get();
        }
        Class<?> resultType = call.resultType();
        if (resultType == Optional.class) {
            return Optional.empty();
        }
        return resultType != Object.class && resultType.isAssignableFrom(CompletableFuture.class)
                ? completedFuture(null)
                : null;
    }

    /**
     * How each subscription to a reactive job gets its run. The first uses the call's firing, and so does one that
     * follows a failure, which lets a retry operator run the same tick again. Any other gets a new firing of that tick.
     */
    private Admission admission(InterceptedCall call, JobId id, Firing first) {
        AtomicReference<@Nullable Firing> next = new AtomicReference<>(first);
        return (around, giveUp) -> {
            Firing firing = Objects.requireNonNullElseGet(next.getAndSet(null), first::another);
            Runnable offerToRetry = () -> next.set(firing);
            return jobs.start(id, firing).thenApply(run -> {
                if (run.isEmpty() && firing.failure().isPresent()) {
                    offerToRetry.run();
                    throw new CompletionException(firing.failure().get());
                }
                return run.map(started -> contextOf(call, firing, started, offerToRetry));
            });
        };
    }

    private CallContext contextOf(InterceptedCall call, Firing firing, Run run, Runnable onFailure) {
        AtomicReference<@Nullable Throwable> thrown = new AtomicReference<>();
        List<Hold> holds = List.of(Hold.ofJob(run.id().name(), run.lease(), () -> run.leave(firing, thrown.get())));
        return new CallContext(
                call,
                holds,
                Optional.of(firing),
                Optional.of(new JobCall(run, firing)),
                run.job().settings().interruptOnLoss() ? holds : List.of(),
                () -> Observation.createNotStarted(
                                "lock.job.execution", () -> new Observation.Context().put(Run.class, run), observations)
                        .contextualName("job " + run.job().name())
                        .lowCardinalityKeyValue("job", run.job().name())
                        .highCardinalityKeyValues(KeyValues.of(
                                firing.labels(run.id()).entrySet().stream()
                                        .filter(label -> !label.getKey().equals("job"))
                                        .toList(),
                                Map.Entry::getKey,
                                Map.Entry::getValue)),
                failure -> {
                    thrown.set(failure);
                    onFailure.run();
                });
    }
}

package dev.singleinstance.internal.declaration;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.CatchUp;
import dev.singleinstance.LockRequest;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.run.Job;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.job.run.JobRegistry;
import dev.singleinstance.internal.job.run.Run;
import dev.singleinstance.internal.scheduling.JobLookup;
import dev.singleinstance.internal.scheduling.ReactiveMethods;
import dev.singleinstance.internal.store.JobId;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;
import org.springframework.util.ClassUtils;

/** Turns {@code @SingleInstance} methods into jobs. */
public final class JobMethods implements JobLookup {

    record Owner(String bean, String method, List<Class<?>> parameters) {}

    public record Declaration(Owner owner, GuardedMethod method, Supplier<Object> proxy) {}

    private static final Log log = LogFactory.getLog(JobMethods.class);

    private final Environment environment;
    private final JobOverrides overrides;
    private final Supplier<JobEngine> jobs;
    private final Supplier<Timekeeper> time;
    private final Supplier<TaskDecorator> decorator;
    private final Map<GuardedMethod, Job> byMethod = new ConcurrentHashMap<>();
    private final Map<String, Declaration> declarations = new ConcurrentHashMap<>();

    /** @param decorator goes around each run on a worker, as Boot puts it around each task on the scheduler */
    public JobMethods(
            Environment environment,
            JobOverrides overrides,
            Supplier<JobEngine> jobs,
            Supplier<Timekeeper> time,
            Supplier<TaskDecorator> decorator) {
        this.decorator = decorator;
        this.time = time;
        this.environment = environment;
        this.overrides = overrides;
        this.jobs = jobs;
    }

    @Override
    public Job jobOf(Object bean, Method method) {
        return job(new GuardedMethod(ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean)), method));
    }

    @Override
    public JobRegistry registry() {
        return jobs.get().registry();
    }

    public Optional<Declaration> declarationOf(JobId id) {
        return Optional.ofNullable(declarations.get(id.job()));
    }

    public Job job(GuardedMethod method) {
        Job job = byMethod.get(method);
        return job != null ? job : define(method);
    }

    public CompletableFuture<Optional<Run>> start(JobId id, Firing firing) {
        return jobs.get().start(id, firing);
    }

    /** Checks a bean's method. The instances of one prototype bean are one job. */
    public void declare(String bean, GuardedMethod method, Supplier<Object> proxy) {
        Class<?> result = method.method().getReturnType();
        method.refuseIf(
                result.isPrimitive() && result != void.class,
                "it returns the primitive " + result + ", and a skipped call has no such value to return",
                "Return void, an Optional or the boxed type.");
        // Read anew, since the placeholders of a bean that is refreshed may have changed.
        Job job = define(method);
        String name = job.name();
        Owner owner = new Owner(
                bean, method.method().getName(), List.of(method.method().getParameterTypes()));
        Declaration declaration = new Declaration(owner, method, proxy);
        Declaration first = declarations.put(name, declaration);
        job.calledBy(firing -> BackgroundCall.onThisThread(
                firing.member().orElse(job.id()), declaration, firing, time.get(), decorator.get()));
        if (first == null && name.contains("#{")) {
            log.warn("The name of job " + quote(name)
                    + " is taken as it is, so all its calls share one lock. For a lock and a schedule"
                    + " per tenant or other key, give the method one parameter with @JobKey.");
        }
        if (first != null && !first.owner().equals(owner)) {
            throw new SetupException(
                    "Two jobs are named " + quote(name) + ": " + first.method() + " of bean "
                            + quote(first.owner().bean()) + ", and " + method + " of bean " + quote(bean)
                            + ". Only one of them would run at each tick.",
                    "Give each job its own method, and its own name in @SingleInstance(name = ...).");
        }
    }

    public List<String> scheduledJobs() {
        return declarations.entrySet().stream()
                .filter(job -> job.getValue().method().isScheduled())
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }

    public List<String> unusedOverrides() {
        return overrides.unused();
    }

    private Job define(GuardedMethod method) {
        Job job = registry().define(read(method));
        byMethod.put(method, job);
        return job;
    }

    private JobSettings read(GuardedMethod method) {
        SingleInstance annotation = method.annotation(SingleInstance.class).orElseThrow();
        LockRequest request = attribute(
                        method, "name", annotation.name().isEmpty() ? method.toString() : annotation.name())
                .lockName();
        String name = request.name();
        BiFunction<String, Object, Setting> setting = (attribute, value) ->
                overrides.find(name, attribute).orElseGet(() -> attribute(method, attribute, value.toString()));

        Setting ttl = setting.apply("ttl", annotation.ttl());
        if (!ttl.isEmpty()) {
            request = request.withTtl(ttl.ttl());
        }
        Setting maxRuntime = setting.apply("maxRuntime", annotation.maxRuntime());
        if (!maxRuntime.isEmpty()) {
            request = request.withMaxHold(maxRuntime.positiveDuration());
        }
        Setting window = setting.apply("catchUpWithin", annotation.catchUpWithin());
        Duration catchUpWithin = window.isEmpty() ? Duration.ZERO : window.duration();
        Setting catchUp = setting.apply("catchUp", annotation.catchUp());
        if (catchUp.catchUp() == CatchUp.EVERY && catchUpWithin.isZero()) {
            throw catchUp.invalid(
                    "would run every tick of an outage, however long it was",
                    "Set catchUpWithin to the age of the oldest tick that is still worth running, such as 7d.");
        }
        Setting retryDelay = setting.apply("retryDelay", annotation.retryDelay());
        Setting shards = setting.apply("shards", annotation.shards());
        if (shards.count() < 1 || shards.count() > JobSettings.MAX_SHARDS) {
            throw shards.invalid("is out of range", "Use 1 to " + JobSettings.MAX_SHARDS + " shards.");
        }
        if (shards.count() > 1 && ReactiveMethods.takesArguments(method.method())) {
            throw shards.invalid(
                    "splits a job whose method takes arguments",
                    "Remove the shards, or the method's parameters. Keys are spread over the instances without shards.");
        }
        return new JobSettings(
                request,
                setting.apply("interruptOnLoss", annotation.interruptOnLoss()).flag(),
                setting.apply("reruns", annotation.reruns()).count(),
                catchUpWithin,
                catchUp.catchUp(),
                setting.apply("retries", annotation.retries()).count(),
                retryDelay.isEmpty() ? JobSettings.DEFAULT_RETRY_DELAY : retryDelay.duration(),
                shards.count(),
                method.isKeyed());
    }

    private Setting attribute(GuardedMethod method, String attribute, String text) {
        return new Setting("The " + attribute + " of @SingleInstance on " + method, text).resolved(environment);
    }
}

package dev.singleinstance.internal.declaration;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNull;

import dev.singleinstance.CatchUp;
import dev.singleinstance.JobRunEvent;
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
import dev.singleinstance.internal.store.Scope;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;
import org.springframework.util.ClassUtils;

/** Turns {@code @SingleInstance} methods into jobs. */
public final class JobMethods implements JobLookup {

    record Owner(String bean, String method, List<Class<?>> parameters) {}

    public record Declaration(
            Owner owner, GuardedMethod method, Supplier<Object> proxy, Function<String, Object> keys) {}

    private static final Log log = LogFactory.getLog(JobMethods.class);

    private static final Duration DEFAULT_CATCH_UP = Duration.ofHours(1);

    private final Environment environment;
    private final ListableBeanFactory beans;
    private final Map<String, KeyType> keyTypes = new ConcurrentHashMap<>();
    private final JobOverrides overrides;
    private final Supplier<JobEngine> jobs;
    private final Supplier<Timekeeper> time;
    private final Supplier<TaskDecorator> decorator;
    private final Map<GuardedMethod, Job> byMethod = new ConcurrentHashMap<>();
    private final Map<String, Declaration> declarations = new ConcurrentHashMap<>();

    /** @param decorator goes around each run on a worker, as Boot puts it around each task on the scheduler */
    public JobMethods(
            Environment environment,
            ListableBeanFactory beans,
            JobOverrides overrides,
            Supplier<JobEngine> jobs,
            Supplier<Timekeeper> time,
            Supplier<TaskDecorator> decorator) {
        this.decorator = decorator;
        this.time = time;
        this.environment = environment;
        this.beans = beans;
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
        Declaration declaration = new Declaration(
                owner, method, proxy, key -> requireNonNull(keyTypes.get(name)).valueOf(key));
        Declaration first = declarations.put(name, declaration);
        job.calledBy(firing -> callOnWorker(firing.member().orElse(job.id()), declaration, firing));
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

    /** The key that a call of a keyed job's method is for. */
    public JobId keyOf(Job job, @Nullable Object argument) {
        return job.id().forKey(requireNonNull(keyTypes.get(job.name())).textOf(argument));
    }

    /** The same key in the text that its value has. Throws {@link IllegalArgumentException} if the method cannot take it. */
    public JobId canonical(JobId key) {
        KeyType type = keyTypes.get(key.job());
        return type == null ? key : key.forKey(type.canonical(key.member()));
    }

    public void checkKeyTypes() {
        keyTypes.values().forEach(KeyType::check);
    }

    private CompletableFuture<JobRunEvent> callOnWorker(JobId id, Declaration declaration, Firing firing) {
        try {
            var unused = id.key().map(declaration.keys());
        } catch (IllegalArgumentException unfit) {
            // It was stored under another type. As a run that fails, it shows as trouble.
            return start(id, firing).thenCompose(run -> {
                run.ifPresent(started -> {
                    var unused = started.leave(firing, unfit);
                });
                return firing.result();
            });
        }
        return BackgroundCall.onThisThread(id, declaration, firing, time.get(), decorator.get());
    }

    private Job define(GuardedMethod method) {
        JobSettings settings = read(method);
        if (settings.keyed()) {
            keyTypes.put(settings.request().name(), new KeyType(method, beans));
        }
        Job job = registry().define(settings);
        byMethod.put(method, job);
        return job;
    }

    private JobSettings read(GuardedMethod method) {
        SingleInstance annotation = method.annotation(SingleInstance.class).orElseThrow();
        LockRequest request = new Setting(
                        "The name of @SingleInstance on " + method,
                        annotation.name().isEmpty() ? method.toString() : annotation.name())
                .resolved(environment)
                .lockName();
        JobAttributes attributes = new JobAttributes(request.name(), method, overrides, environment);
        boolean keyed = method.isKeyed();

        request = attributes
                .find("ttl", annotation.ttl())
                .map(Setting::ttl)
                .map(request::withTtl)
                .orElse(request);
        request = attributes
                .find("maxRuntime", annotation.maxRuntime())
                .map(Setting::positiveDuration)
                .map(request::withMaxHold)
                .orElse(request);
        // For a key the window is an expiry, which only its own job can choose.
        Optional<Duration> window = (keyed
                        ? attributes.findOwn("catchUpWithin", annotation.catchUpWithin())
                        : attributes.find("catchUpWithin", annotation.catchUpWithin()))
                .map(Setting::duration);
        boolean hasWindow = window.filter(within -> !within.isZero()).isPresent();
        // A job that has opted out of catching up does not inherit a way of doing it.
        Optional<Setting> catchUp = !hasWindow && (keyed || window.isPresent())
                ? attributes.findOwn("catchUp", annotation.catchUp())
                : attributes.find("catchUp", annotation.catchUp());
        if (!hasWindow && catchUp.map(Setting::catchUp).equals(Optional.of(CatchUp.EVERY))) {
            throw catchUp.orElseThrow()
                    .invalid(
                            "would run every tick of an outage, however long it was",
                            "Set catchUpWithin to the age of the oldest tick that is still worth running, such as 7d.");
        }
        Setting shards = overrides
                .find(request.name(), "shards")
                .orElseGet(() -> attributes.inCode("shards", annotation.shards()));
        if (shards.count() < 1 || shards.count() > JobSettings.MAX_SHARDS) {
            throw shards.invalid("is out of range", "Use 1 to " + JobSettings.MAX_SHARDS + " shards.");
        }
        if (shards.count() > 1 && ReactiveMethods.takesArguments(method.method())) {
            throw shards.invalid(
                    "splits a job whose method takes arguments",
                    "Remove the shards, or the method's parameters. Keys are spread over the instances without shards.");
        }
        Optional<Setting> limit = attributes.find("maxConcurrent", annotation.maxConcurrent());
        if (limit.isPresent() && limit.get().count() > Scope.MAX_PERMITS) {
            throw limit.get().invalid("is out of range", "Use 1 to " + Scope.MAX_PERMITS + ", or 0 for no limit.");
        }
        return new JobSettings(
                request,
                attributes
                        .find("interruptOnLoss", annotation.interruptOnLoss())
                        .map(Setting::flag)
                        .orElse(true),
                // A late start would bypass the lambda of a task that the application has registered, so that gets no
                // default.
                attributes
                        .find("reruns", annotation.reruns())
                        .map(Setting::count)
                        .orElse(keyed || method.isScheduled() ? JobSettings.UNSET : 0),
                window.orElse(method.hasScheduledCron() ? DEFAULT_CATCH_UP : Duration.ZERO),
                catchUp.map(Setting::catchUp).orElse(CatchUp.NEWEST),
                attributes
                        .find("retries", annotation.retries())
                        .map(Setting::count)
                        .orElse(JobSettings.UNSET),
                attributes
                        .find("retryDelay", annotation.retryDelay())
                        .map(Setting::duration)
                        .orElse(JobSettings.DEFAULT_RETRY_DELAY),
                shards.count(),
                keyed,
                limit.map(Setting::count).orElse(0));
    }
}

package dev.singleinstance.internal.aspect;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.LockRequest;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.job.Job;
import dev.singleinstance.internal.job.JobSettings;
import dev.singleinstance.internal.job.Jobs;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.springframework.core.env.Environment;

/** Turns {@code @SingleInstance} methods into jobs. */
public final class JobMethods {

    private record Owner(String bean, String method, List<Class<?>> parameters) {}

    private record Declaration(Owner owner, GuardedMethod method) {}

    private final Environment environment;
    private final JobOverrides overrides;
    private final Supplier<Jobs> jobs;
    private final Map<GuardedMethod, JobSettings> settings = new ConcurrentHashMap<>();
    private final Map<String, Declaration> declarations = new ConcurrentHashMap<>();

    public JobMethods(Environment environment, JobOverrides overrides, Supplier<Jobs> jobs) {
        this.environment = environment;
        this.overrides = overrides;
        this.jobs = jobs;
    }

    Job job(GuardedMethod method) {
        return jobs.get().job(settingsOf(method));
    }

    /** Checks a bean's method. The instances of one prototype bean are one job. */
    void declare(String bean, GuardedMethod method) {
        Class<?> result = method.method().getReturnType();
        method.refuseIf(
                result.isPrimitive() && result != void.class,
                "it returns the primitive " + result + ", and a skipped call has no such value to return",
                "Return void, an Optional or the boxed type.");
        String name = settingsOf(method).request().name();
        Owner owner = new Owner(
                bean, method.method().getName(), List.of(method.method().getParameterTypes()));
        Declaration first = declarations.putIfAbsent(name, new Declaration(owner, method));
        if (first != null && !first.owner().equals(owner)) {
            throw new SetupException(
                    "Two jobs are named " + quote(name) + ": " + first.method() + " of bean "
                            + quote(first.owner().bean()) + ", and " + method + " of bean " + quote(bean)
                            + ". Only one of them would run at each tick.",
                    "Give each job its own method, and its own name in @SingleInstance(name = ...).");
        }
    }

    List<String> scheduledJobs() {
        return declarations.entrySet().stream()
                .filter(job -> job.getValue().method().isScheduled())
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }

    List<String> unusedOverrides() {
        return overrides.unused();
    }

    private JobSettings settingsOf(GuardedMethod method) {
        return settings.computeIfAbsent(method, this::read);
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
        return new JobSettings(
                request,
                setting.apply("interruptOnLoss", annotation.interruptOnLoss()).flag());
    }

    private Setting attribute(GuardedMethod method, String attribute, String text) {
        return new Setting("The " + attribute + " of @SingleInstance on " + method, text).resolved(environment);
    }
}

package dev.singleinstance.internal.declaration;

import dev.singleinstance.LockMode;
import dev.singleinstance.LockRequest;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.WithLock;
import dev.singleinstance.internal.store.Scope;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;

/** The settings of {@code @WithLock} methods. */
public final class LockMethods {

    /** One lock that a call needs. */
    public record Need(LockRequest request, Duration maxWait, boolean interruptOnLoss) {

        /** For the same name twice. The lock is taken so that it serves both. */
        Need and(Need other) {
            LockRequest own = request;
            LockRequest stronger = own.mode() != other.request.mode()
                    ? LockRequest.exclusive(own.name())
                    : own.mode() == LockMode.SHARED
                            ? own
                            : own.withPermits(Math.min(own.permits(), other.request.permits()));
            return new Need(
                    own.ttl().or(other.request::ttl).map(stronger::withTtl).orElse(stronger),
                    Collections.max(List.of(maxWait, other.maxWait)),
                    interruptOnLoss || other.interruptOnLoss);
        }
    }

    private record Terms(NameTemplate name, WithLock annotation, Optional<Duration> ttl, Duration maxWait) {

        Need needOf(@Nullable Object[] arguments) {
            String lock = name.nameFor(arguments);
            LockRequest request = annotation.mode() == LockMode.SHARED
                    ? LockRequest.shared(lock)
                    : LockRequest.exclusive(lock).withPermits(annotation.permits());
            return new Need(ttl.map(request::withTtl).orElse(request), maxWait, annotation.interruptOnLoss());
        }
    }

    private final Environment environment;
    private final Map<GuardedMethod, List<Terms>> terms = new ConcurrentHashMap<>();

    public LockMethods(Environment environment) {
        this.environment = environment;
    }

    public void check(GuardedMethod method) {
        var unused = termsOf(method);
    }

    /** In the order of the annotations, each name once. */
    public List<Need> needsOf(GuardedMethod method, @Nullable Object[] arguments) {
        Map<String, Need> byName = new LinkedHashMap<>();
        for (Terms lock : termsOf(method)) {
            Need need = lock.needOf(arguments);
            byName.merge(need.request().name(), need, Need::and);
        }
        return List.copyOf(byName.values());
    }

    private List<Terms> termsOf(GuardedMethod method) {
        return terms.computeIfAbsent(
                method,
                first -> method.locks().stream()
                        .map(annotation -> read(method, annotation))
                        .toList());
    }

    private Terms read(GuardedMethod method, WithLock annotation) {
        BiFunction<String, String, Setting> attribute =
                (name, text) -> new Setting("The " + name + " of @WithLock on " + method, text).resolved(environment);
        Setting ttl = attribute.apply("ttl", annotation.ttl());
        Setting wait = attribute.apply("maxWait", annotation.maxWait());
        Duration maxWait = wait.isEmpty() ? Duration.ZERO : wait.duration();
        if (maxWait.isZero() && method.annotation(SingleInstance.class).isPresent()) {
            throw wait.invalid(
                    "would use up the job's tick and then fail whenever the lock is busy",
                    "Set maxWait to longer than the other holders of this lock take.");
        }
        Setting permits = attribute.apply("permits", Integer.toString(annotation.permits()));
        if (annotation.permits() < 1 || annotation.permits() > Scope.MAX_PERMITS) {
            throw permits.invalid("is out of range", "Use 1 to " + Scope.MAX_PERMITS + " permits.");
        }
        if (annotation.permits() > 1 && annotation.mode() == LockMode.SHARED) {
            throw permits.invalid(
                    "limits a lock that any number may share", "Remove either the permits or mode = SHARED.");
        }
        return new Terms(
                new NameTemplate(attribute.apply("name", annotation.name()), method.method()),
                annotation,
                ttl.isEmpty() ? Optional.empty() : Optional.of(ttl.ttl()),
                maxWait);
    }
}

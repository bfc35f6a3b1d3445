package dev.singleinstance.internal.declaration;

import dev.singleinstance.LockMode;
import dev.singleinstance.LockRequest;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.WithLock;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;

/** The settings of {@code @WithLock} methods. */
public final class LockMethods {

    public record Terms(
            NameTemplate name, LockMode mode, Optional<Duration> ttl, Duration maxWait, boolean interruptOnLoss) {

        public LockRequest request(@Nullable Object[] arguments) {
            String lock = name.nameFor(arguments);
            LockRequest request = mode == LockMode.SHARED ? LockRequest.shared(lock) : LockRequest.exclusive(lock);
            return ttl.map(request::withTtl).orElse(request);
        }
    }

    private final Environment environment;
    private final Map<GuardedMethod, Terms> terms = new ConcurrentHashMap<>();

    public LockMethods(Environment environment) {
        this.environment = environment;
    }

    /** Also checks them. */
    public Terms termsOf(GuardedMethod method) {
        return terms.computeIfAbsent(method, this::read);
    }

    private Terms read(GuardedMethod method) {
        WithLock annotation = method.annotation(WithLock.class).orElseThrow();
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
        return new Terms(
                new NameTemplate(attribute.apply("name", annotation.name()), method.method()),
                annotation.mode(),
                ttl.isEmpty() ? Optional.empty() : Optional.of(ttl.ttl()),
                maxWait,
                annotation.interruptOnLoss());
    }
}

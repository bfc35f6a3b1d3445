package dev.singleinstance.internal.aspect;

import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.run.Run;
import dev.singleinstance.internal.store.JobId;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A job's run, as seen from the thread that is in its method. */
public final class JobCall {

    private final Run run;
    private final Firing firing;
    private final Map<Object, Object> attachments = new HashMap<>();

    JobCall(Run run, Firing firing) {
        this.run = run;
        this.firing = firing;
    }

    /** The id of the scheduled run of this key that the thread is in, also from another job that it has called. */
    public static @Nullable String runOf(JobId key) {
        return GuardedCall.onThisThread().stream()
                .flatMap(context -> context.job().stream())
                .filter(call -> call.run.id().equals(key))
                .findFirst()
                .map(call -> call.run.idIfScheduled())
                .orElse(null);
    }

    Map<String, String> labels() {
        return firing.labels(run.id());
    }

    /** The innermost job on this thread, also from a {@code @WithLock} method inside it. Empty in a reactive method. */
    public static Optional<JobCall> current() {
        for (CallContext context : GuardedCall.onThisThread()) {
            if (context.call().isReactive()) {
                break;
            }
            if (context.job().isPresent()) {
                return context.job();
            }
        }
        return Optional.empty();
    }

    public Run run() {
        return run;
    }

    /** A value that is made at its owner's first call, and dropped when the run ends. */
    public <T> T attachment(Object owner, Class<T> type, Supplier<T> make) {
        return type.cast(attachments.computeIfAbsent(owner, first -> make.get()));
    }
}

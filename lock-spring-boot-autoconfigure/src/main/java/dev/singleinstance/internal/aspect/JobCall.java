package dev.singleinstance.internal.aspect;

import dev.singleinstance.internal.job.run.Run;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** A job's run, as seen from the thread that is in its method. */
public final class JobCall {

    private final Run run;
    private final Map<Object, Object> attachments = new HashMap<>();

    JobCall(Run run) {
        this.run = run;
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

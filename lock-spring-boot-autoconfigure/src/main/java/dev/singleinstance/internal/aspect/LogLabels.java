package dev.singleinstance.internal.aspect;

import dev.singleinstance.internal.Text;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.MDC;
import org.springframework.util.ClassUtils;

/** Puts a run's labels into the logging context, SLF4J's MDC, for as long as its method is on the thread. */
final class LogLabels {

    private static final boolean HAS_SLF4J = ClassUtils.isPresent("org.slf4j.MDC", LogLabels.class.getClassLoader());
    private static final List<String> NAMES = List.of("job", "jobKey", "jobShard", "jobTick", "jobAttempt");

    private LogLabels() {}

    /** Returns what puts the labels back as they were. */
    static Runnable of(JobCall call) {
        if (!HAS_SLF4J) {
            return () -> {};
        }
        Map<String, String> before = new HashMap<>();
        NAMES.forEach(name -> Optional.ofNullable(MDC.get(name)).ifPresent(value -> before.put(name, value)));
        Map<String, String> own = call.labels();
        own.replaceAll((name, value) -> Text.escape(value, Character::isISOControl));
        set(own);
        return () -> set(before);
    }

    private static void set(Map<String, String> labels) {
        NAMES.forEach(MDC::remove);
        labels.forEach(MDC::put);
    }
}

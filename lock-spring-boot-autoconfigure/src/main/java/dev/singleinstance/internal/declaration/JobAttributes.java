package dev.singleinstance.internal.declaration;

import dev.singleinstance.CatchUp;
import dev.singleinstance.SingleInstance;
import java.util.Optional;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.env.Environment;

/** One job's attributes, each from the first that sets it: {@code lock.jobs}, the annotation, or {@code lock.defaults}. */
record JobAttributes(String job, GuardedMethod method, JobOverrides overrides, Environment environment) {

    /** Empty if nothing sets it. The value is the annotation's. */
    Optional<Setting> find(String attribute, Object value) {
        return findOwn(attribute, value).or(() -> overrides.findDefault(attribute));
    }

    /** Leaves {@code lock.defaults} out. */
    Optional<Setting> findOwn(String attribute, Object value) {
        return overrides
                .find(job, attribute)
                .or(() -> isWritten(attribute, value) ? Optional.of(inCode(attribute, value)) : Optional.empty())
                .filter(setting -> !setting.isEmpty());
    }

    Setting inCode(String attribute, Object value) {
        return new Setting("The " + attribute + " of @SingleInstance on " + method, value.toString())
                .resolved(environment);
    }

    private boolean isWritten(String attribute, Object value) {
        if (!value.equals(AnnotationUtils.getDefaultValue(SingleInstance.class, attribute))) {
            return true;
        }
        // Only these two have a default that somebody might write out, to overrule lock.defaults.
        return (value instanceof Boolean || value instanceof CatchUp)
                && overrides.findDefault(attribute).isPresent()
                && WrittenAttributes.include(method.method(), attribute);
    }
}

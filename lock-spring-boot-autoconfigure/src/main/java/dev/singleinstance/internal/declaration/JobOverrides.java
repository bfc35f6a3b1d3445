package dev.singleinstance.internal.declaration;

import static dev.singleinstance.internal.Text.quote;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The entries under {@code lock.jobs} and {@code lock.defaults}. Case and punctuation do not count in their keys, because an environment variable
 * can spell neither a job's dashes nor its dots.
 */
public final class JobOverrides {

    private static final List<String> WITH_A_DEFAULT = List.of(
            "ttl",
            "max-runtime",
            "interrupt-on-loss",
            "reruns",
            "retries",
            "retry-delay",
            "catch-up-within",
            "catch-up",
            "max-concurrent");

    private final Map<String, String> entries;
    private final Map<String, Setting> defaults = new HashMap<>();
    private final Map<String, String> jobByKey = new ConcurrentHashMap<>();

    /** The entries come in the order of their property sources, so the first match wins. */
    public JobOverrides(Map<String, String> entries, Map<String, String> forAllJobs) {
        this.entries = entries;
        forAllJobs.forEach((key, value) -> {
            Setting setting = new Setting("Property " + quote("lock.defaults." + key), value);
            if (WITH_A_DEFAULT.stream().map(JobOverrides::bare).noneMatch(bare(key)::equals)) {
                throw setting.invalid(
                        "sets no attribute that can have a default",
                        "Use one of " + String.join(", ", WITH_A_DEFAULT) + ".");
            }
            defaults.putIfAbsent(bare(key), setting);
        });
    }

    Optional<Setting> findDefault(String attribute) {
        return Optional.ofNullable(defaults.get(bare(attribute))).filter(setting -> !setting.isEmpty());
    }

    Optional<Setting> find(String job, String attribute) {
        String wanted = bare(job + attribute);
        List<Setting> matches = new ArrayList<>();
        entries.forEach((key, value) -> {
            if (bare(key).equals(wanted)) {
                Setting setting = new Setting("Property " + quote("lock.jobs." + key), value);
                String other = jobByKey.putIfAbsent(key, job);
                if (other != null && !other.equals(job)) {
                    throw setting.invalid(
                            "could be meant for job " + quote(other) + " or " + quote(job),
                            "Give the jobs names that differ in more than case and punctuation.");
                }
                matches.add(setting);
            }
        });
        return matches.stream().findFirst();
    }

    /** The properties that no job has asked for. */
    List<String> unused() {
        return entries.keySet().stream()
                .filter(key -> !jobByKey.containsKey(key))
                .map(key -> "lock.jobs." + key)
                .toList();
    }

    private static String bare(String key) {
        return key.toLowerCase(Locale.ROOT).replaceAll("[^\\p{L}\\p{N}]", "");
    }
}

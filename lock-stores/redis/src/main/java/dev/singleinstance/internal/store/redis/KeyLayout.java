package dev.singleinstance.internal.store.redis;

import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.StoredNames;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** The names of our keys. All keys of one lock share its Cluster slot, and no name can spell another's key. */
record KeyLayout(String prefix, BooleanSupplier isCluster) {

    boolean cluster() {
        return isCluster.getAsBoolean();
    }

    String lock(String name) {
        return prefix + escape(name);
    }

    /** Matches every lock key, and none of the keys beside them. */
    String lockPattern() {
        return literal(prefix) + "[^{]*";
    }

    /** Empty for a key that no name could have made. */
    Optional<String> nameOf(String key) {
        String name = StoredNames.restoreMarks(key.substring(prefix.length()))
                .replace("%7B", "{")
                .replace("%7D", "}")
                .replace("%25", "%");
        return Optional.of(name).filter(candidate -> lock(candidate).equals(key));
    }

    String record(String job) {
        return beside(lock(job), "job");
    }

    String recordPattern() {
        return literal(prefix + "{" + prefix) + "*}:job";
    }

    /** For a key that matches {@link #recordPattern}. */
    Optional<String> jobOf(String key) {
        return nameOf(key.substring(prefix.length() + 1, key.lastIndexOf('}')));
    }

    String history(String job) {
        return JobId.parseMember(job)
                .map(member ->
                        beside(lock(member.job()), Text.word(member.kind()) + "-history:" + escape(member.member())))
                .orElseGet(() -> beside(lock(job), "history"));
    }

    /** The hash of the records of a job's keys or shards. */
    String records(String job, JobId.Kind kind) {
        return beside(lock(job), Text.word(kind) + "s");
    }

    /** The keys of {@code members.lua}. */
    List<String> members(String job, JobId.Kind kind) {
        String records = records(job, kind);
        return List.of(records, records + ":due", records + ":scheduled", records + ":failing", records + ":running");
    }

    /** The keys of {@code layout.lua}. */
    List<String> ledger(String name) {
        String lock = lock(name);
        return List.of(lock, beside(lock, "index"), beside(lock, "expiries"), beside(lock, "entries"));
    }

    /** The keys of {@code fence.lua}. */
    List<String> fence(String name, String counter) {
        List<String> ledger = ledger(name);
        return List.of(ledger.get(0), ledger.get(2), ledger.get(3), counter);
    }

    /** The fencing counter for all locks, or for all in the slot where the application knows of slots. */
    String sharedCounter(String name) {
        return cluster() ? slotCounter(name) : beside("all", "fence");
    }

    String slotCounter(String name) {
        return beside(SlotTags.beside(lock(name)), "fence");
    }

    String ownCounter(String name) {
        return beside(lock(name), "fence");
    }

    String channels() {
        return prefix + "wake:";
    }

    private String beside(String tag, String role) {
        return prefix + "{" + tag + "}:" + role;
    }

    private static String escape(String name) {
        return StoredNames.escape(name, c -> c == '%' || c == '{' || c == '}');
    }

    private static String literal(String text) {
        return text.replaceAll("[\\\\*?\\[\\]]", "\\\\$0");
    }
}

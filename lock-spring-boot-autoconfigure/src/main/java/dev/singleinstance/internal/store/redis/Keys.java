package dev.singleinstance.internal.store.redis;

import dev.singleinstance.internal.Text;
import java.util.List;
import java.util.Optional;

/** The names of our keys. All keys of one lock share its Cluster slot, and no name can spell another's key. */
record Keys(String prefix, boolean cluster) {

    String lock(String name) {
        return prefix + Text.escape(name, c -> c == '%' || c == '{' || c == '}');
    }

    /** Matches every lock key, and none of the keys beside them. */
    String lockPattern() {
        return prefix.replaceAll("[\\\\*?\\[\\]]", "\\\\$0") + "[^{]*";
    }

    /** Empty for a key that no name could have made. */
    Optional<String> nameOf(String key) {
        String name = key.substring(prefix.length())
                .replace("%7B", "{")
                .replace("%7D", "}")
                .replace("%25", "%");
        return Optional.of(name).filter(candidate -> lock(candidate).equals(key));
    }

    String record(String job) {
        return beside(lock(job), "job");
    }

    /** The keys of {@code layout.lua}. */
    List<String> ledger(String name) {
        String lock = lock(name);
        return List.of(lock, beside(lock, "index"), beside(lock, "expiries"), beside(lock, "entries"));
    }

    /** The keys of {@code fence.lua}. */
    List<String> fence(String name) {
        List<String> ledger = ledger(name);
        String counter = beside(cluster ? SlotTags.beside(ledger.get(0)) : "all", "fence");
        return List.of(ledger.get(0), ledger.get(2), ledger.get(3), counter);
    }

    String channels() {
        return prefix + "wake:";
    }

    private String beside(String tag, String role) {
        return prefix + "{" + tag + "}:" + role;
    }
}

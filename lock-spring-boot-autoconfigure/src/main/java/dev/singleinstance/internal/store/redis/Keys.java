package dev.singleinstance.internal.store.redis;

import dev.singleinstance.internal.Text;

/** The names of our keys. All keys of one lock share its Cluster slot, and no name can spell another's key. */
record Keys(String prefix) {

    String lock(String name) {
        return prefix + Text.escape(name, c -> c == '%' || c == '{' || c == '}');
    }

    String record(String job) {
        return beside(job, "job");
    }

    private String beside(String name, String role) {
        return prefix + "{" + lock(name) + "}:" + role;
    }
}

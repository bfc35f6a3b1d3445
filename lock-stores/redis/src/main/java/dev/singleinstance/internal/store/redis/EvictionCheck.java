package dev.singleinstance.internal.store.redis;

import dev.singleinstance.internal.Timekeeper;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Warns of a Redis that may evict a held lock. A user who may not ask for INFO gets no warning. */
final class EvictionCheck {

    private static final Log log = LogFactory.getLog(EvictionCheck.class);
    private static final Pattern EVICTING_POLICY = Pattern.compile("maxmemory_policy:(?!noeviction)(\\S+)");

    private EvictionCheck() {}

    static CompletableFuture<Void> run(Exchange redis, Timekeeper time) {
        return redis.send("INFO", "memory").thenAcceptAsync(EvictionCheck::read, time::offload);
    }

    private static void read(Reply info) {
        Matcher policy = EVICTING_POLICY.matcher(info.text().orElse(""));
        if (policy.find()) {
            log.warn("Redis has maxmemory-policy " + policy.group(1)
                    + ", so it can evict a lock that is held, and a job can then run twice. "
                    + "Set noeviction, or give locks their own Redis with lock.redis.connection-factory.");
        }
    }
}

package com.example.billing;

import dev.singleinstance.Lease;
import dev.singleinstance.LockBusyException;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.ValueOperations;
import org.springframework.stereotype.Service;

/** A cache in Redis whose expired entries are rebuilt by one request in the fleet. */
@Service
class PageCache {

    private static final Duration FRESH_FOR = Duration.ofMinutes(1);
    private static final Duration STALE_FOR = Duration.ofDays(1);
    private static final Duration MAX_WAIT = Duration.ofSeconds(10);

    private final LockManager locks;
    private final ValueOperations<String, String> redis;

    PageCache(LockManager locks, StringRedisTemplate redis) {
        this.locks = locks;
        this.redis = redis.opsForValue();
    }

    /** Waits if another request is rebuilding the page. */
    String get(String page, Supplier<String> render) throws InterruptedException {
        String fresh = redis.get("fresh:" + page);
        if (fresh != null) {
            return fresh;
        }
        try (Lease lease = locks.tryAcquire(lockOn(page), MAX_WAIT)
                .orElseThrow(() -> new LockBusyException("Page " + page + " is still being rebuilt"))) {
            return rebuild(page, render);
        }
    }

    /** Returns the previous version, if there is one, while another request is rebuilding the page. */
    String getOrStale(String page, Supplier<String> render) throws InterruptedException {
        String fresh = redis.get("fresh:" + page);
        if (fresh != null) {
            return fresh;
        }
        Optional<Lease> granted = locks.tryAcquire(lockOn(page));
        if (granted.isEmpty()) {
            String stale = redis.get("stale:" + page);
            return stale != null ? stale : get(page, render);
        }
        try (Lease lease = granted.get()) {
            return rebuild(page, render);
        }
    }

    private String rebuild(String page, Supplier<String> render) {
        // An earlier holder may have rebuilt it since this request missed.
        String body = redis.get("fresh:" + page);
        if (body == null) {
            body = render.get();
            redis.set("stale:" + page, body, STALE_FOR);
            redis.set("fresh:" + page, body, FRESH_FOR);
        }
        return body;
    }

    private static LockRequest lockOn(String page) {
        return LockRequest.exclusive("page:" + page);
    }
}

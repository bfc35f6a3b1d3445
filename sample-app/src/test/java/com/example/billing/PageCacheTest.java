package com.example.billing;

import static com.example.billing.Requests.results;
import static com.example.billing.Requests.startTogether;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.testing.RedisMonitor;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(TwoInstances.Shared.class)
class PageCacheTest {

    private static final int REQUESTS = 50;

    private final AtomicInteger renders = new AtomicInteger();
    private final CompletableFuture<String> rendered = new CompletableFuture<>();

    @AfterEach
    void freeBlockedRequests() {
        rendered.cancel(false);
    }

    @Test
    void oneRequestRebuildsWhileTheRestWait(TwoInstances app) throws Exception {
        assertAllWaitForOneRebuild(
                app, "home", n -> app.bean(n, PageCache.class).get("home", this::render));
    }

    @Test
    void oneRequestRebuildsWhileTheRestServeStale(TwoInstances app) throws Exception {
        app.bean(0, PageCache.class).get("prices", () -> "old");
        assertThat(app.redis().commands().del("fresh:prices")).isOne();

        List<Future<String>> requests =
                startTogether(REQUESTS, n -> app.bean(n, PageCache.class).getOrStale("prices", this::render));
        await().until(() -> requests.stream().filter(Future::isDone).count() + renders.get() == REQUESTS);
        rendered.complete("new");

        assertThat(results(requests)).containsOnly("old", "new").containsOnlyOnce("new");
        assertThat(app.bean(1, PageCache.class).getOrStale("prices", this::render))
                .isEqualTo("new");
        assertThat(renders).hasValue(1);
    }

    @Test
    void withNothingStaleToServeTheRestWait(TwoInstances app) throws Exception {
        assertAllWaitForOneRebuild(
                app, "news", n -> app.bean(n, PageCache.class).getOrStale("news", this::render));
    }

    private void assertAllWaitForOneRebuild(TwoInstances app, String page, Requests.Numbered<String> request)
            throws Exception {
        try (RedisMonitor monitor = app.redis().monitor()) {
            List<Future<String>> requests = startTogether(REQUESTS, request);
            // A request that came after the rebuild would be a plain hit, and prove nothing.
            await().until(() -> renders.get() > 0
                    && monitor.lines().stream()
                                    .filter(line -> line.endsWith("\"fresh:" + page + "\""))
                                    .count()
                            > REQUESTS);
            rendered.complete("new");

            assertThat(results(requests)).containsOnly("new");
            assertThat(renders).hasValue(1);
        }
    }

    private String render() {
        renders.incrementAndGet();
        return rendered.join();
    }
}

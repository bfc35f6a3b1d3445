package com.example.billing;

import static dev.singleinstance.testing.Threads.start;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.singleinstance.LockLostException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(TwoInstances.Shared.class)
class SalesReportTest {

    @Test
    void tableRejectsTheWriteOfAHolderThatWasReplaced(TwoInstances app) throws Exception {
        SalesReport here = app.bean(0, SalesReport.class);
        SalesReport there = app.bean(1, SalesReport.class);
        CompletableFuture<Boolean> rendering = new CompletableFuture<>();
        CompletableFuture<String> rendered = new CompletableFuture<>();
        Future<?> stale = start(() -> {
            here.publish(() -> {
                rendering.complete(true);
                return rendered.join();
            });
            return null;
        });
        assertThat(rendering).succeedsWithin(Duration.ofSeconds(10));

        app.forget("sales-report");
        there.publish(() -> "current");
        rendered.complete("stale");

        assertThatThrownBy(() -> stale.get(10, TimeUnit.SECONDS)).hasCauseInstanceOf(LockLostException.class);
        assertThat(here.read()).isEqualTo("current");

        here.publish(() -> "next");
        assertThat(there.read()).isEqualTo("next");
    }
}

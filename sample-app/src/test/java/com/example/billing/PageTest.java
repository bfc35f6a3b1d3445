package com.example.billing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import tools.jackson.databind.json.JsonMapper;

@ExtendWith(TwoInstances.Shared.class)
class PageTest {

    private static final String TROUBLE = "document.getElementById('trouble')";

    private static Browser browser;

    /** Not before all, where a missing browser would skip the tests without naming them. */
    @BeforeEach
    void startBrowser() throws Exception {
        if (browser == null) {
            browser = Browser.start();
        }
    }

    @AfterAll
    static void stopBrowser() {
        if (browser != null) {
            browser.close();
        }
    }

    @Test
    void jobWithMarkupInItsNameIsShownAsTextAndObeysItsButtons(TwoInstances app) throws Exception {
        String job = TestJobs.MARKUP;
        browser.open(app.first().address());
        awaitText(part(job, "h2"), job);
        assertThat(browser.evaluate("document.images.length").asInt()).isZero();

        browser.click(part(job, ".pause"));
        awaitText(part(job, ".paused"), "Paused");
        assertThat(app.second().job(job).path("paused").asBoolean()).isTrue();

        // A tick that is about to be skipped holds the lock for a moment, and the click is then refused.
        await().until(() -> {
            browser.click(part(job, ".run-now"));
            return app.second().job(job).at("/runs/0/trigger").asString("").equals("direct");
        });
        String bar = part(job, ".run[data-outcome=succeeded][title*=direct]");
        awaitText(bar + "?.closest('.lane')", "first");

        awaitText(part(job, ".pause"), "Resume");
        browser.click(part(job, ".pause"));
        await().until(() -> !app.second().job(job).path("paused").asBoolean());

        assertThat(browser.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)"))
                .isNotEmpty()
                .allSatisfy(
                        url -> assertThat(url.asString()).startsWith(app.first().address()));
    }

    @Test
    void showsTheHolderAndSaysWhetherTheStoreOrTheInstanceIsUnreachable() throws Exception {
        try (RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);
                Instance app = Instance.start(redis, "<b>alone", "--lock.command-timeout=1s")) {
            browser.open(app.address());
            awaitText(part("billing-run", ".holder"), "<b>alone");
            awaitText(part("billing-run", ".instance"), "<b>alone");
            assertThat(browser.text(TROUBLE)).isEmpty();

            redis.freeze();
            try {
                awaitText(TROUBLE, "The lock store cannot be asked");
            } finally {
                redis.thaw();
            }
            await().until(() -> browser.text(TROUBLE).isEmpty());

            app.stop();
            awaitText(TROUBLE, "does not answer");
        }
    }

    private static void awaitText(String element, String text) {
        await().untilAsserted(() -> assertThat(browser.text(element)).contains(text));
    }

    private static String part(String job, String selector) {
        return "[...document.querySelectorAll('.job')].find(job => job.querySelector('h2').textContent === "
                + JsonMapper.shared().writeValueAsString(job) + ")?.querySelector('" + selector + "')";
    }
}

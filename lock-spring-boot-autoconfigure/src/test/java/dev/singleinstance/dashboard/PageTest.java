package dev.singleinstance.dashboard;

import static dev.singleinstance.dashboard.Shop.MARKUP;
import static dev.singleinstance.dashboard.ShopInstance.TICK;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import dev.singleinstance.testing.TcpProxy;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.core.io.ClassPathResource;
import tools.jackson.databind.JsonNode;

/** The dashboard in a browser, on two instances. The first has CSRF protection, and the second may not release locks. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class PageTest {

    private static final String PLACES =
            "[...document.querySelectorAll('%s')].map(e => e.getAttribute('href') + JSON.stringify(e.getBoundingClientRect()))";

    private static RedisServer redis;
    private static ShopInstance first;
    private static ShopInstance second;
    private static Browser browser;

    /** Not before all, where a missing browser would skip the tests without naming them. */
    @BeforeEach
    void start() throws Exception {
        if (browser == null) {
            browser = Browser.start();
            redis = RedisServer.start(ServerBuild.DEFAULT);
            first = ShopInstance.start(
                    redis, "web-1", "--shop.first=true", "--management.endpoint.locks.access=unrestricted");
            second = ShopInstance.start(redis, "web-2");
            first.process().awaitOutput(Shop.READY);
            second.process().awaitOutput(Shop.READY);
            second.post(Map.of("job", "billing", "action", "run", "scheduledAt", TICK.toString()));
            await().until(() -> {
                JsonNode statements = second.job("statements");
                return statements.at("/shards/2/failing").asBoolean(false) && !statements.has("openTick");
            });
            second.post(Map.of("job", "statements", "action", "pause"));
        }
        browser.resize(1280, 900);
    }

    @AfterAll
    static void stop() {
        Stream.of(first, second)
                .filter(Objects::nonNull)
                .forEach(instance -> instance.process().kill());
        if (redis != null) {
            redis.close();
        }
        if (browser != null) {
            browser.close();
        }
    }

    @Test
    void markupAndSlashesInANameAKeyAndAMessageStayTextAndWork() throws Exception {
        browser.open(first.page(""));
        browser.awaitText("header", "shop", "web-1");
        browser.click("#jobs a", MARKUP);
        pauseAndRun();
        browser.awaitText(".verdict", "<b>" + MARKUP);
        assertThat(second.job(MARKUP).path("paused").asBoolean()).isTrue();

        browser.open(first.page("#job=tenant-report"));
        browser.click("#parts a", MARKUP);
        pauseAndRun();
        browser.awaitText(".verdict", "IllegalArgumentException: " + MARKUP);
        assertThat(second.job("tenant-report").at("/keys/0/paused").asBoolean()).isTrue();
        browser.open(first.page("#search=tenant"));
        browser.awaitText("#jobs", "Key " + MARKUP + ": IllegalArgumentException", "0 running, 1 failing", "Next tick");
        assertThat(browser.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)"))
                .isNotEmpty()
                .allSatisfy(url ->
                        assertThat(url.asString()).startsWith("http://127.0.0.1:" + first.port() + "/actuator/"));
    }

    private static void pauseAndRun() throws Exception {
        browser.awaitText("h1", MARKUP);
        browser.click("button", "Pause");
        browser.click("button", "Run…");
        browser.awaitText("dialog", "never retried");
        if (browser.text("dialog").contains("Without a tick")) {
            browser.click("dialog label", "Without a tick");
        }
        browser.click("dialog button", "Run");
        browser.click("summary", "Failed");
        browser.awaitText("pre", MARKUP, "at dev.singleinstance.dashboard.Shop");
        assertThat(browser.evaluate("document.images.length").asInt()).isZero();
    }

    @Test
    void secondClickOnPauseDoesNotResumeAndSkippedTicksAreShown() throws Exception {
        browser.resize(390, 844);
        browser.open(first.page("#job=heartbeat"));
        browser.awaitText(".facts", "Every second");
        JsonNode places = browser.evaluate(PLACES.formatted(".actions button"));

        Browser.Point pause = browser.click("button", "Pause");
        browser.awaitText(".verdict", "Paused");
        browser.click(pause);
        Instant clicked = Instant.now();
        await().during(Duration.ofSeconds(2))
                .until(() -> second.job("heartbeat").path("paused").asBoolean());
        assertThat(browser.evaluate(PLACES.formatted(".actions button"))).isEqualTo(places);

        browser.click("button", "Resume");
        await().until(() -> Instant.parse(
                        second.job("heartbeat").path("lastSuccess").asString())
                .isAfter(clicked));
        browser.click("label", "Only problems");
        browser.awaitText(".history", "Skipped", "did not run. The job was paused.");
    }

    @Test
    void anyTickOfASkippedGroupCanBeRunAndOnlyThatOneCountsAsDone() throws Exception {
        second.post(Map.of("job", "pulse", "action", "pause"));
        await().during(Duration.ofSeconds(3))
                .until(() -> second.job("pulse").path("paused").asBoolean());
        second.post(Map.of("job", "pulse", "action", "resume"));
        JsonNode group = await().until(
                        () -> second.job("pulse")
                                .path("history")
                                .valueStream()
                                .filter(entry ->
                                        entry.path("cause").asString("").equals("paused"))
                                .findFirst(),
                        Optional::isPresent)
                .orElseThrow();
        second.post(Map.of("job", "pulse", "action", "pause"));

        browser.open(second.page("#job=pulse&problems=true"));
        browser.click("summary", "The job was paused");
        browser.click("details[open] button", "Run one of these ticks");
        browser.click("dialog label", group.path("firstTick").asString());
        browser.click("dialog button", "Run");

        browser.awaitText("details[open]", "1 of these " + group.path("count").asInt() + " ticks has succeeded since");
        browser.click("button", "Run…");
        browser.awaitText("dialog", "It has succeeded.", "Without a tick");
        assertThat(browser.text("dialog button[aria-disabled]"))
                .as("until a tick is chosen")
                .startsWith("Run");
    }

    @Test
    void aKeysTickStaysMadeGoodAndTheKeyCanBePausedAloneAndUnscheduled() throws Exception {
        browser.resize(390, 600);
        browser.open(second.page("#job=invoice&key=acme&problems=true"));
        browser.click("summary", "No address");
        browser.awaitText("details[open]", "It is not known whether it has succeeded since");
        second.post(Map.of("job", "invoice", "action", "pause"));
        browser.awaitText(".verdict", "until its job is resumed");
        browser.click("button", "Run this tick again");
        browser.click("dialog button", "Run");
        browser.awaitText("details[open] .notice", "The run was started");
        assertThat(browser.evaluate(
                                "(box => box.top > 0 && box.bottom <= innerHeight)(document.querySelector('details[open] .notice').getBoundingClientRect())")
                        .asBoolean())
                .isTrue();
        second.post(Map.of("job", "invoice", "action", "resume"));
        await().atMost(Duration.ofSeconds(30))
                .until(() -> !second.job("invoice", "acme")
                        .path("runs")
                        .findValuesAsString("cause")
                        .contains("operator"));
        browser.open(second.page("#job=invoice&key=acme&problems=true"));
        browser.click("summary", "No address");
        browser.awaitText("details[open]", "It has succeeded since");

        second.post(Map.of("job", "invoice", "action", "pause"));
        browser.awaitText(".verdict", "until its job is resumed");
        browser.click("button", "Pause");
        browser.awaitText(".verdict", "until it is resumed");
        browser.click("button", "Unschedule");
        browser.click("dialog button", "Unschedule");
        browser.awaitText("main", "Unscheduled.", "Not scheduled");
        assertThat(second.job("invoice").path("keys")).isEmpty();
    }

    @Test
    void aRetryIsPromisedOnlyIfItWillComeAndAPauseShowsBesideAFailure() throws Exception {
        browser.open(second.page("#job=overtaken"));
        browser.awaitText(".facts", "No retry: the next tick comes first");

        browser.open(second.page("#job=audit"));
        browser.awaitText("#parts", "Retry in");
        browser.click("button", "Pause");
        browser.awaitText("#parts", "Failing, and paused", "Retry, once resumed");
        browser.click("button", "Run…");
        browser.awaitText(
                "dialog label:has(:checked)",
                "It did not succeed",
                second.job("audit").at("/openTick/scheduledAt").asString());
        browser.click("dialog button", "Cancel");
        browser.awaitText(".notice", "Paused on every instance");

        second.post(Map.of("job", "audit", "action", "resume"));
        browser.awaitText("#parts", "Retry in");
        assertThat(browser.text("main")).doesNotContain("Paused on every instance");
        assertThat(browser.evaluate("import('./words.js').then(m => m.owedBy({overdueSince: '2020-01-01T00:00:00Z'}))"))
                .isEmpty();
    }

    @Test
    void aTickThatSucceededAfterTroubleLinksToItsShard() throws Exception {
        browser.open(second.page("#job=recovered&problems=true"));
        browser.click("summary", "Shard 1 needed more than one attempt");
        assertThat(browser.text("#history")).doesNotContain("attempt 1");

        browser.click("details[open] a", "Shard 1");
        browser.awaitText("#history", "Only at first");
    }

    @Test
    void shardsShowTheirProgressAndOneStopEndsThem() throws Exception {
        browser.open(second.page("#locks&search=import"));
        browser.awaitText("#locks", "Shard 0", "Shard 1");
        browser.open(first.page("#job=import"));
        browser.awaitText(".running", "3 of 20");
        assertThat(browser.evaluate("document.querySelector('.running progress').position")
                        .asDouble())
                .isEqualTo(0.15);
        audit("progress");

        browser.click("button", "Stop…");
        browser.awaitText("dialog", "with all its shards");
        browser.click("dialog button", "Stop");

        browser.awaitText(".verdict", "Stopped", "by an operator who is not logged in");
        assertThat(second.job("import").path("holders")).isEmpty();
    }

    @Test
    void aRefusalAndAFailureOfTheStoreSayWhatHappened() throws Exception {
        second.run("export");
        browser.open(first.page("#locks&search=export"));
        browser.click("button", "Force-release");
        second.post(Map.of("job", "export", "action", "stop"));
        await().until(() -> second.job("export").path("holders").isEmpty());
        browser.click("dialog button", "Force-release");
        browser.awaitText("#locks li", "Not released. That hold of web-2 had ended already", "Nobody");

        browser.open(second.page("#job=recovered"));
        browser.awaitText(".verdict", "OK");
        redis.freeze();
        try {
            browser.click("button", "Pause");
            browser.awaitText(".notice", "Unknown: The lock store cannot be asked");
        } finally {
            redis.thaw();
        }
        await().ignoreExceptions()
                .until(() -> first.job("mail").has("name") && second.job("mail").has("name"));
    }

    @Test
    void aTapHoldsAListOnlyForAWhileAndAHealthyJobIsNeverLate() throws Exception {
        browser.open(second.page("#job=heartbeat"));
        browser.click("summary", "Succeeded");
        browser.evaluate("dispatchEvent(new PointerEvent('pointerdown', {pointerType: 'touch'}))");
        String top = "document.querySelector('#history li').dataset.id";
        JsonNode tapped = browser.evaluate(top);

        await().atMost(Duration.ofSeconds(30)).until(() -> {
            assertThat(browser.text(".facts")).doesNotContain("due ");
            return !browser.evaluate(top).equals(tapped);
        });
        assertThat(browser.text("details[open]")).contains("scheduledAt()");
    }

    @Test
    void secondClickDoesNotReachWhatTheFirstPutUnderThePointer() throws Exception {
        browser.open(first.page("#job=mail"));
        browser.awaitText(".actions", "Pause");
        // Both clicks in one script, so that no slow machine can stretch them beyond a double click.
        String bothClicks = """
                for (const control of [%s, %s]) {
                  control.dispatchEvent(new MouseEvent('click', {bubbles: true, cancelable: true, detail: 1, clientX: 9, clientY: 9}));
                }
                document.querySelector('dialog').open""".formatted(Browser.find("button", "Update list"), Browser.find("button", "Run…"));
        assertThat(browser.evaluate(bothClicks).asBoolean()).isFalse();
    }

    @Test
    void pausedJobAsksFirstAndOffersItsFailedTickByKeyboard() throws Exception {
        second.post(Map.of("job", "billing", "action", "pause"));
        browser.open(first.page("#job=billing"));
        browser.awaitText(".verdict", "Failing, and paused", "No tariff for account 7", "tariffs.csv is empty");
        browser.evaluate(Browser.find("button", "Run…") + ".focus()");
        browser.pressEnter();
        browser.awaitText("dialog", "It is paused", TICK.toString());
        browser.pressEnter();
        assertThat(browser.text("dialog")).isEmpty();
        assertThat(second.job("billing").path("history")).hasSize(1);

        browser.pressEnter();
        browser.click("dialog button", "Run while paused");
        browser.awaitText(".notice", "The run was started");
        assertThat(second.job("billing").path("history"))
                .hasSize(2)
                .allSatisfy(
                        run -> assertThat(run.path("scheduledAt").asString()).isEqualTo(TICK.toString()));
    }

    @Test
    void frozenInstanceShowsPendingThenUnknownAndRunsOnce() throws Exception {
        browser.open(second.page("#job=mail"));
        browser.click("button", "Run…");
        second.process().freeze();
        try {
            browser.click("dialog button", "Run");
            browser.awaitText(".notice", "Pending");
            browser.awaitText("#connection", "Not live");
            browser.awaitText(".notice", "Unknown");
            browser.click("button", "Run…");
            browser.click("dialog button", "Run");
            browser.awaitText(".notice", "Pending");
        } finally {
            second.process().thaw();
        }

        await().until(() -> second.job("mail").has("lastSuccess")
                && !browser.text(".notice").contains("Pending"));
        assertThat(second.job("mail").path("history")).hasSize(1);
    }

    @Test
    void secondTryAfterALostAnswerStartsNoSecondRun() throws Exception {
        try (TcpProxy network = TcpProxy.to(second.port())) {
            browser.open(ShopInstance.page(network.port(), "#job=payout"));
            browser.click("button", "Run…");
            network.dropReplies();
            browser.click("dialog button", "Run");
            await().until(() -> second.job("payout").has("lastSuccess"));
            network.cut();
            browser.awaitText(".notice", "Unknown");

            browser.click("button", "Run…");
            browser.awaitText("dialog", "at most one will");
            network.heal();
            browser.click("dialog button", "Run");
            browser.awaitText(".notice", "no second one was started");
            assertThat(second.job("payout").path("history")).hasSize(1);
        }
    }

    @Test
    void refreshMovesNoRowAndKeepsFocusAndSelection() throws Exception {
        browser.open(second.page(""));
        browser.hover("#jobs a", "zip-archive");
        browser.evaluate(Browser.find("#jobs a", "heartbeat") + ".focus()");
        browser.evaluate("getSelection().selectAllChildren(" + Browser.find("#jobs .name", "billing") + ")");
        String order = "[...document.querySelectorAll('#jobs .name')].map(e => e.textContent).join()";
        String before = browser.evaluate(order).asString();
        JsonNode places = browser.evaluate(PLACES.formatted("#jobs li:not(:last-child) a, .tools button"));

        second.run("zip-archive");
        browser.awaitText("#jobs", "The disk is full");
        assertThat(browser.evaluate(order).asString()).isEqualTo(before).endsWith("zip-archive");
        assertThat(browser.evaluate(PLACES.formatted("#jobs li:not(:last-child) a, .tools button")))
                .isEqualTo(places);
        assertThat(browser.text(":focus")).contains("heartbeat");
        assertThat(browser.evaluate("String(getSelection())").asString()).isEqualTo("billing");

        browser.click("button", "Update list");
        assertThat(browser.evaluate(order).asString()).containsSubsequence("zip-archive", "heartbeat");
        browser.click("input", "");
        browser.type(" ZIP ");
        await().until(() -> browser.evaluate(order).asString().equals("zip-archive"));
    }

    @Test
    void keysArePagedAndSearchedAndAFailedShardIsExplained() throws Exception {
        browser.open(first.page("#job=tenant-report"));
        browser.awaitText("#parts", "tenant-28", "Every 29 February at 06:00 Europe/Paris");
        browser.click("button", "›");
        browser.awaitText("#parts li", "tenant-29");
        browser.click("button", "‹");
        browser.awaitText("#parts li", MARKUP);
        browser.click("input", "");
        browser.type("tenant-3");
        browser.awaitText("#parts li", "tenant-30");

        browser.open(first.page("#job=statements"));
        browser.awaitText(".verdict", "Shard 2", "out of paper");
        browser.click("#parts a", "Shard 2");
        browser.awaitText("#history", "out of paper");
    }

    @Test
    void forceReleaseAsksFirstAndIsHiddenWhereItWouldBeRefused() throws Exception {
        browser.open(second.page("#locks"));
        browser.awaitText("#locks", MARKUP, "web-1", "Shared", "Range 100 to " + (Long.MAX_VALUE - 1), "on web-1");
        assertThat(browser.text("main")).contains("1 waiter").doesNotContain("Force-release");

        browser.open(first.page("#locks&search=ledger"));
        browser.click("button", "Force-release");
        browser.awaitText("dialog", "ledger away from web-1", "two holders");
        browser.click("dialog button", "Force-release");
        browser.awaitText("#locks li", "Released ledger", "Nobody");
        assertThat(browser.text("#locks li")).doesNotContain("web-1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            cron 0 0 2 * * * Z               | Every day at 02:00 UTC
            cron 0 30 9,17 ? * MON-FRI UTC   | Monday to Friday at 09:30 and 17:30 UTC
            cron 5 0 0 L * * UTC             | The last day of each month at 00:00:05 UTC
            cron @weekly Asia/Tokyo          | Every Sunday at 00:00 Asia/Tokyo
            cron 0 */15 * * * * UTC          | Every 15 minutes
            cron 0 */7 * * * * UTC           | cron 0 */7 * * * * UTC
            cron 0 0 2 13 * FRI UTC          | cron 0 0 2 13 * FRI UTC
            cron 0 0 2 * * 5#2 UTC           | cron 0 0 2 * * 5#2 UTC
            every PT1H; fixedDelay PT1M30S   | Every hour; 1 minute 30 seconds after each run
            """)
    void scheduleIsInWordsOnlyWhereTheyAreSure(String schedule, String words) throws Exception {
        if (!browser.evaluate("location.href").asString().equals(first.page(""))) {
            browser.open(first.page(""));
        }
        assertThat(browser.evaluate("import('./schedule.js').then(m => m.scheduleInWords('" + schedule + "'))")
                        .asString())
                .isEqualTo(words);
    }

    @Test
    void worksInFirefox() throws Exception {
        try (Firefox firefox = Firefox.start()) {
            firefox.open(first.page(""));
            firefox.awaitText("No tariff for account 7");
            firefox.click("#jobs a", "payout");
            firefox.click("button", "Pause");
            firefox.click("button", "Resume");
            firefox.awaitText("Resumed.");
            firefox.click("a", "Locks");
            firefox.awaitText("stock/" + MARKUP);
        }
    }

    /** Last, since it kills an instance. */
    @Test
    @Order(Integer.MAX_VALUE)
    void holderThatIsCutOffOrKilledLeavesItsMarkAndItsOwnPageStopsClaimingToKnow() throws Exception {
        second.run("export");
        browser.open(first.page("#job=export"));
        browser.click("button", "Run…");
        browser.click("dialog button", "Run");
        browser.awaitText(".notice", "Not started", "held by web-2");

        second.process().freeze();
        browser.awaitText(".verdict", "Abandoned", "web-2 never reported back");
        second.process().thaw();
        browser.awaitText(".verdict", "Cut off", "web-2 was alive");

        second.run("export");
        browser.open(second.page(""));
        browser.click("#jobs a", "heartbeat");
        browser.awaitText(".history", "Succeeded");
        assertThat(browser.text(".limits")).contains("before");
        second.process().kill();
        browser.awaitText("#connection", "Not live", "does not answer");
        assertThat(browser.text("main")).contains("Last known").doesNotContain(" ago", "just now", "in 1 s");
        audit("stale");
        browser.click("a", "All jobs");
        browser.awaitText("main", "Last known", "zip-archive");

        browser.open(first.page("#job=export"));
        browser.awaitText("#history", "Abandoned", "Unknown", "Cut off");
        assertThat(browser.evaluate("document.querySelectorAll('.bars [data-outcome=abandoned]').length")
                        .asInt())
                .isOne();
    }

    @Test
    @Order(Integer.MAX_VALUE - 1)
    void everyScreenHasLargeTargetsAndEnoughContrast() throws Exception {
        Map<String, String> screens = Map.of(
                "jobs",
                "",
                "keys",
                "#job=tenant-report",
                "shards",
                "#job=statements",
                "locks",
                "#locks",
                "frequent",
                "#job=heartbeat");
        for (var screen : screens.entrySet()) {
            browser.open(first.page(screen.getValue()));
            browser.awaitText("#connection", "Live");
            audit(screen.getKey());
        }
        browser.open(first.page("#job=billing"));
        browser.click("summary", "Failed");
        audit("job");
        browser.click("button", "Run this tick again");
        browser.awaitText("dialog", TICK.toString());
        audit("dialog");
    }

    /** With {@code -Dscreenshots=folder} it also leaves pictures. */
    private static void audit(String screen) throws Exception {
        String script = new ClassPathResource("page-audit.js").getContentAsString(UTF_8);
        String folder = System.getProperty("screenshots");
        for (int width : List.of(390, 1280)) {
            browser.resize(width, folder == null ? 900 : width == 390 ? 1700 : 1100);
            for (String scheme : List.of("light", "dark")) {
                String name = screen + "-" + width + "-" + scheme;
                browser.prefer(scheme);
                if (folder != null) {
                    browser.screenshot(Path.of(folder, name + ".png"));
                }
                assertThat(browser.evaluate(script)).as(name).isEmpty();
            }
        }
    }
}

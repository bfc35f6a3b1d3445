package com.example.billing;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.abort;

import com.sun.security.auth.module.UnixSystem;
import dev.singleinstance.testing.ChildProcess;
import java.io.File;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One tab of a headless Chromium. */
final class Browser implements AutoCloseable {

    private static final Pattern PORT = Pattern.compile("ws://127\\.0\\.0\\.1:(\\d+)/devtools/browser/");

    private final ChildProcess process;
    private final DevTools tab;

    private Browser(ChildProcess process, DevTools tab) {
        this.process = process;
        this.tab = tab;
    }

    /** If there is no Chromium the calling test is skipped, or fails when {@code CI=true}. */
    static Browser start() throws Exception {
        // Not a @TempDir, whose removal would race with the last writes of Chromium's own children.
        Path dir = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "chromium");
        List<String> command = new ArrayList<>(List.of(
                binary(),
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--remote-debugging-port=0",
                "--user-data-dir=" + dir.resolve("profile")));
        if (new UnixSystem().getUid() == 0) {
            // Chromium refuses to start as root with its sandbox on.
            command.add("--no-sandbox");
        }
        command.add("about:blank");
        ChildProcess process = ChildProcess.start(command, dir.resolve("log"));
        try {
            process.awaitOutput("/devtools/browser/");
            return new Browser(process, DevTools.connect(newTab(process.output())));
        } catch (Exception e) {
            process.kill();
            throw e;
        }
    }

    void open(String address) throws Exception {
        tab.call("Page.navigate", Map.of("url", address));
        await().until(() ->
                evaluate("location.href + document.readyState").asString().equals(address + "complete"));
    }

    JsonNode evaluate(String script) throws Exception {
        JsonNode reply = tab.call("Runtime.evaluate", Map.of("expression", script, "returnByValue", true));
        if (reply.has("exceptionDetails")) {
            throw new IllegalStateException(script + " threw " + reply.get("exceptionDetails"));
        }
        return reply.at("/result/value");
    }

    /** What a reader sees of the element that the script finds: nothing if it is absent or hidden. */
    String text(String element) throws Exception {
        return evaluate("(e => e?.checkVisibility() ? e.innerText : '')(" + element + ")")
                .asString();
    }

    /** With the mouse, so that a hidden or covered button is missed. */
    void click(String element) throws Exception {
        JsonNode box = evaluate("(e => (e.scrollIntoView(), e.getBoundingClientRect().toJSON()))(" + element + ")");
        double x = box.get("x").asDouble() + box.get("width").asDouble() / 2;
        double y = box.get("y").asDouble() + box.get("height").asDouble() / 2;
        for (String type : List.of("mousePressed", "mouseReleased")) {
            tab.call(
                    "Input.dispatchMouseEvent",
                    Map.of("type", type, "x", x, "y", y, "button", "left", "clickCount", 1));
        }
    }

    @Override
    public void close() {
        process.kill();
    }

    private static URI newTab(String output) throws Exception {
        Matcher port = PORT.matcher(output);
        if (!port.find()) {
            throw new IllegalStateException("Chromium names no port:\n" + output);
        }
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port.group(1) + "/json/new"))
                .version(HttpClient.Version.HTTP_1_1)
                .PUT(HttpRequest.BodyPublishers.noBody())
                .build();
        String tab = HttpClient.newHttpClient()
                .send(request, HttpResponse.BodyHandlers.ofString())
                .body();
        return URI.create(
                JsonMapper.shared().readTree(tab).get("webSocketDebuggerUrl").asString());
    }

    private static String binary() {
        String name = System.getenv().getOrDefault("CHROMIUM", "chromium");
        return Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .map(folder -> Path.of(folder).resolve(name))
                .filter(Files::isExecutable)
                .map(Path::toString)
                .findFirst()
                .orElseGet(() -> missing(name));
    }

    private static String missing(String name) {
        String message = "Chromium was not found as '" + name + "'. Install it, or set CHROMIUM to its executable.";
        if ("true".equals(System.getenv("CI"))) {
            throw new IllegalStateException(message);
        }
        return abort(message);
    }
}

package dev.singleinstance.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.testing.ChildProcess;
import dev.singleinstance.testing.Ports;
import dev.singleinstance.testing.RedisServer;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A {@link Shop} in a JVM of its own, which a test can freeze or kill. */
record ShopInstance(ChildProcess process, int port) {

    /** The newest tick of the daily job. */
    @SuppressWarnings("TimeInStaticInitializer") // The instances and the tests must agree on one.
    static final Instant TICK = Instant.now().minus(Duration.ofHours(12)).truncatedTo(ChronoUnit.HOURS);

    private static final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    /** Does not wait for it. */
    static ShopInstance start(RedisServer redis, String name, String... more) throws IOException {
        int port = Ports.free();
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Xmx512m",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                Shop.class.getName(),
                "--server.address=127.0.0.1",
                "--server.port=" + port,
                "--spring.application.name=shop",
                "--spring.data.redis.host=" + RedisServer.HOST,
                "--spring.data.redis.port=" + redis.port(),
                "--lock.instance-id=" + name,
                "--management.endpoints.web.exposure.include=singleinstance,locks,singleinstanceui",
                "--management.endpoint.singleinstance.access=unrestricted",
                "--shop.hour=" + TICK.atZone(ZoneOffset.UTC).getHour()));
        command.addAll(List.of(more));
        return new ShopInstance(ChildProcess.start(command, Path.of("target", "dashboard-" + name + ".log")), port);
    }

    static String page(int port, String fragment) {
        return "http://127.0.0.1:" + port + "/actuator/singleinstanceui/" + fragment;
    }

    String page(String fragment) {
        return page(port, fragment);
    }

    JsonNode job(String name) throws Exception {
        return send(request("?limit=100&job=" + URLEncoder.encode(name, UTF_8)));
    }

    JsonNode job(String name, String key) throws Exception {
        return send(request("?job=" + name + "&key=" + key));
    }

    void run(String job) throws Exception {
        post(Map.of("job", job, "action", "run"));
    }

    void post(Map<String, String> body) throws Exception {
        send(request("")
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(JsonMapper.shared().writeValueAsString(body))));
    }

    private HttpRequest.Builder request(String query) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/actuator/singleinstance" + query));
    }

    private static JsonNode send(HttpRequest.Builder request) throws Exception {
        HttpResponse<String> response =
                client.send(request.timeout(Duration.ofSeconds(30)).build(), HttpResponse.BodyHandlers.ofString());
        assertThat(response.statusCode()).as(response.body()).isBetween(200, 202);
        return JsonMapper.shared().readTree(response.body());
    }
}

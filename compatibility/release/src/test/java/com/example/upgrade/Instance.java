package com.example.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One JVM of a fleet, driven over HTTP. */
record Instance(String name, Process process, int port) {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    JsonNode actuator(String path) {
        return send(request("actuator/" + path)).join();
    }

    JsonNode job(String job) {
        return actuator("singleinstance/" + job);
    }

    void act(String job, String action) {
        act(job, Map.of("action", action));
    }

    JsonNode act(String job, Map<String, String> body) {
        return post("actuator/singleinstance/" + job, body).join();
    }

    /** Takes the schedule of each key, as KeyController writes it. */
    void schedule(String job, Map<String, String> schedules) {
        post("keys/" + job, schedules).join();
    }

    boolean unschedule(String job, String key) {
        return post("keys/" + job + "/unschedule", Map.of("key", key)).join().asBoolean();
    }

    Map<String, String> schedules(String job) {
        return JsonMapper.shared().convertValue(send(request("keys/" + job)).join(), new TypeReference<>() {});
    }

    void forceRelease(String lock, String digest) {
        post("actuator/locks", Map.of("name", lock, "digest", digest)).join();
    }

    void lag(int millis) {
        post("lag/" + millis, Map.of()).join();
    }

    /** Takes a lock's name and LockController's parameters. Completes with the fencing token, or with null if busy. */
    CompletableFuture<Long> acquire(String request) {
        return post("acquire/" + request, Map.of()).thenApply(token -> token.isNull() ? null : token.asLong());
    }

    void release(long token) {
        post("release/" + token, Map.of()).join();
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }

    private CompletableFuture<JsonNode> post(String path, Map<String, String> body) {
        return send(request(path)
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(JsonMapper.shared().writeValueAsString(body))));
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/" + path))
                .timeout(Duration.ofSeconds(40));
    }

    private CompletableFuture<JsonNode> send(HttpRequest.Builder request) {
        return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .thenApply(response -> {
                    assertThat(response.statusCode())
                            .as("%s on %s: %s", response.uri(), name, response.body())
                            .isIn(200, 202);
                    return JsonMapper.shared().readTree(response.body());
                });
    }
}

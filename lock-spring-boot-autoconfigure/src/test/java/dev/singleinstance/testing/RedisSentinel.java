package dev.singleinstance.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/** A primary, its replicas and their Sentinels. */
public final class RedisSentinel implements AutoCloseable {

    private final RedisServer primary = RedisServer.start(ServerBuild.DEFAULT);
    private final List<RedisServer> replicas = new ArrayList<>();
    private final Path dir = Files.createTempDirectory("sentinel-");
    private final List<Integer> ports = new ArrayList<>();
    private final List<ChildProcess> sentinels = new ArrayList<>();

    /** One replica, and one Sentinel, because several can split their vote and stall an automatic failover. */
    public RedisSentinel() throws IOException {
        this(1, 1);
    }

    public RedisSentinel(int replicaCount, int sentinelCount) throws IOException {
        for (int i = 0; i < replicaCount; i++) {
            replicas.add(Replication.startReplicaOf(primary, ServerBuild.DEFAULT));
            replicas.get(i).commands().configSet("repl-diskless-sync-delay", "0");
        }
        await().until(() -> primary.commands().info("replication").split("state=online", -1).length > replicaCount);
        for (int i = 0; i < sentinelCount; i++) {
            ports.add(Ports.free());
            Path config = Files.write(
                    dir.resolve(i + ".conf"),
                    List.of(
                            "bind " + RedisServer.HOST,
                            "port " + ports.get(i),
                            "dir \"" + dir + "\"",
                            "sentinel monitor locks %s %d 1".formatted(RedisServer.HOST, primary.port()),
                            "sentinel down-after-milliseconds locks 2000"));
            sentinels.add(ChildProcess.start(
                    List.of(ServerBuild.DEFAULT.binary().toString(), config.toString(), "--sentinel"),
                    dir.resolve(i + ".log")));
        }
        sentinels.forEach(sentinel -> sentinel.awaitOutput("+slave slave"));
    }

    /** What an application sets to use these servers. */
    public String[] properties(String... more) {
        String nodes = IntStream.range(0, ports.size()).mapToObj(this::address).collect(Collectors.joining(","));
        return Stream.concat(
                        Stream.of(
                                "spring.data.redis.sentinel.master=locks", "spring.data.redis.sentinel.nodes=" + nodes),
                        Stream.of(more))
                .toArray(String[]::new);
    }

    public String address(int sentinel) {
        return RedisServer.HOST + ":" + ports.get(sentinel);
    }

    /** The server that began as the primary. */
    public RedisServer primary() {
        return primary;
    }

    public RedisServer replica() {
        return replicas.get(0);
    }

    public ChildProcess sentinel(int sentinel) {
        return sentinels.get(sentinel);
    }

    /** Returns once that Sentinel has accepted the order, which it does when it knows a replica well enough. */
    public String failOver(int sentinel) {
        return await().until(() -> tell(sentinel, "SENTINEL FAILOVER locks"), "+OK"::equals);
    }

    public boolean hasSwitched(int sentinel) {
        return sentinel(sentinel).output().contains("+switch-master");
    }

    /** Returns the first line of the reply. */
    public String tell(int sentinel, String command) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), ports.get(sentinel))) {
            socket.getOutputStream().write((command + "\r\n").getBytes(UTF_8));
            return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
        }
    }

    @Override
    public void close() {
        sentinels.forEach(ChildProcess::kill);
        FileSystemUtils.deleteRecursively(dir.toFile());
        replicas.forEach(RedisServer::close);
        primary.close();
    }
}

package dev.singleinstance.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.springframework.util.FileSystemUtils;

/** A primary, its replica and a Sentinel. One Sentinel, because several can split their vote and stall a failover. */
public final class RedisSentinel implements AutoCloseable {

    private final RedisServer primary = RedisServer.start(ServerBuild.DEFAULT);
    private final RedisServer replica = Replication.startReplicaOf(primary, ServerBuild.DEFAULT);
    private final Path dir = Files.createTempDirectory("sentinel-");
    private final int port = RedisServer.freePort();
    private final ChildProcess sentinel;

    public RedisSentinel() throws IOException {
        Path config = Files.write(
                dir.resolve("sentinel.conf"),
                List.of(
                        "bind " + RedisServer.HOST,
                        "port " + port,
                        "dir \"" + dir + "\"",
                        "sentinel monitor locks %s %d 1".formatted(RedisServer.HOST, primary.port()),
                        "sentinel down-after-milliseconds locks 2000"));
        sentinel = ChildProcess.start(
                List.of(ServerBuild.DEFAULT.binary().toString(), config.toString(), "--sentinel"),
                dir.resolve("sentinel.log"));
        sentinel.awaitOutput("+slave slave");
    }

    /** What an application sets to use these servers. */
    public String[] properties() {
        return new String[] {
            "spring.data.redis.sentinel.master=locks",
            "spring.data.redis.sentinel.nodes=" + RedisServer.HOST + ":" + port
        };
    }

    /** The server that began as the primary. */
    public RedisServer primary() {
        return primary;
    }

    public RedisServer replica() {
        return replica;
    }

    @Override
    public void close() {
        sentinel.kill();
        FileSystemUtils.deleteRecursively(dir.toFile());
        replica.close();
        primary.close();
    }
}

package dev.singleinstance.faults;

import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import java.util.List;

/** One Redis server as the harness's store. */
final class SingleRedis implements Store {

    /** Redis appends before it replies, and the page cache outlives SIGKILL, so no fsync is needed. */
    static final List<String> KEEP_DATA = List.of("--appendonly", "yes", "--appendfsync", "no");

    private final RedisServer server;

    private SingleRedis(String... arguments) {
        server = RedisServer.start(ServerBuild.DEFAULT, arguments);
    }

    static SingleRedis keepingData() {
        return new SingleRedis(KEEP_DATA.toArray(String[]::new));
    }

    static SingleRedis losingData() {
        return new SingleRedis();
    }

    @Override
    public List<Integer> ports() {
        return List.of(server.port());
    }

    @Override
    public List<String> properties(List<Integer> proxyPorts) {
        return List.of(
                "lock.store=redis", "spring.data.redis.url=redis://" + RedisServer.HOST + ":" + proxyPorts.get(0));
    }

    @Override
    public void freeze() {
        server.freeze();
    }

    @Override
    public void thaw() {
        server.thaw();
    }

    @Override
    public void kill() {
        server.kill();
    }

    @Override
    public void restart() {
        server.restart();
    }

    @Override
    public List<Key> leftoverKeys() {
        return leftoverKeys(server);
    }

    static List<Key> leftoverKeys(RedisServer server) {
        return server.commands().keys("*").stream()
                .filter(key -> !key.endsWith("}:job") && !key.endsWith("}:history") && !key.endsWith("}:fence"))
                .map(key -> new Key(key, server.commands().pttl(key) != -1))
                .toList();
    }

    @Override
    public void close() {
        server.close();
    }
}

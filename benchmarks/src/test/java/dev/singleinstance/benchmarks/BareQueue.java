package dev.singleinstance.benchmarks;

import dev.singleinstance.testing.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/**
 * The floor for waiting in order: a list whose head holds the lock, and one message per grant. It is no usable lock, since
 * nothing in it expires and a lost message hangs it.
 */
final class BareQueue {

    private static final String PASS_ON = """
            redis.call('LPOP', KEYS[1])
            local next = redis.call('LINDEX', KEYS[1], 0)
            return next and redis.call('PUBLISH', next:sub(1, 36), next) or 0""";

    private BareQueue() {}

    static Library.Client connect(int port) {
        RedisClient client = RedisClient.create(RedisURI.create(RedisServer.HOST, port));
        RedisCommands<String, String> redis = client.connect().sync();
        String channel = UUID.randomUUID().toString();
        Map<String, Semaphore> turns = new ConcurrentHashMap<>();
        var messages = client.connectPubSub();
        messages.addListener(new RedisPubSubAdapter<>() {
            @Override
            public void message(String from, String waiter) {
                turns.get(waiter).release();
            }
        });
        messages.sync().subscribe(channel);
        String passOn = redis.scriptLoad(PASS_ON);
        return new Library.Client(
                name -> {
                    String waiter = channel + Thread.currentThread().getId();
                    Semaphore turn = turns.computeIfAbsent(waiter, key -> new Semaphore(0));
                    if (redis.rpush(name, waiter) > 1) {
                        turn.acquire();
                    }
                    return () -> redis.evalsha(passOn, ScriptOutputType.INTEGER, name);
                },
                client::shutdown);
    }
}

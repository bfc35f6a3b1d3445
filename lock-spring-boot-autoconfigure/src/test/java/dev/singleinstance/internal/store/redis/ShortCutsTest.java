package dev.singleinstance.internal.store.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A plain queue goes through {@code join.lua} and {@code pass-on.lua}, which must leave the ledger as its rules would. */
class ShortCutsTest {

    private static final Duration LONG = Duration.ofMinutes(5);
    private static final LockRequest LOCK = LockRequest.exclusive("a");

    @AutoClose
    private final RedisServer server = RedisServer.start(ServerBuild.DEFAULT);

    @AutoClose
    private final Cores cores = new Cores();

    private final LockStore store = cores.at(server.port()).store();

    private Claim queue(LockRequest request, Duration ttl, Duration patience) {
        Claim claim = new Claim(request, ttl, "test");
        store.queue(claim, patience, () -> {}).join();
        return claim;
    }

    /** Takes a shared hold and gives it up, which leaves the next claim as a listed holder. */
    private Claim listedHolder(Duration patience) {
        Claim reader = queue(LockRequest.shared("a"), LONG, LONG);
        Claim holder = queue(LOCK, LONG, patience);
        store.release(reader).join();
        return holder;
    }

    private List<Long> secondsLeft() {
        return server.commands().keys("*").stream().map(server.commands()::ttl).toList();
    }

    @Test
    void aPlainQueueScansNothing() {
        Claim holder = listedHolder(Duration.ofMinutes(1));
        server.commands().configResetstat();

        Claim next = queue(LOCK, LONG, LONG);
        store.release(holder).join();

        assertThat(server.commands().info("commandstats")).doesNotContain("zrangebylex");
        assertThat(store.inspect("a").join().waiters()).isZero();
        assertThat(secondsLeft()).hasSize(4).allMatch(seconds -> seconds > 200);
        assertThat(store.renew(next).join()).isTrue();
        assertThat(store.renew(holder).join()).isFalse();
    }

    @Test
    void theKeysLastAsLongAsTheLastEntry() {
        Claim holder = listedHolder(LONG);
        queue(LOCK, LONG, Duration.ofMinutes(1));
        assertThat(secondsLeft()).hasSize(4).allMatch(seconds -> seconds > 200);

        store.release(holder).join();

        assertThat(secondsLeft()).hasSize(4).allMatch(seconds -> seconds > 0 && seconds <= 60);
    }

    @Test
    void anEarlierWaiterForARangeGoesFirst() {
        Claim holder = listedHolder(Duration.ofMinutes(1));
        Claim range = queue(LOCK.withRange(1, 2), LONG, LONG);
        Claim whole = queue(LOCK, LONG, LONG);

        store.release(holder).join();

        assertThat(store.renew(whole).join()).isFalse();
        assertThat(store.renew(range).join()).isTrue();
    }

    @Test
    void aWaiterThatLeavesPassesNothingOn() {
        listedHolder(Duration.ofMinutes(1));
        Claim next = queue(LOCK, LONG, LONG);

        store.release(queue(LOCK, LONG, Duration.ofMinutes(1))).join();

        assertThat(store.renew(next).join()).isFalse();
    }

    @Test
    void theLockIsPassedOnAtMaxmemory() {
        Claim holder = listedHolder(Duration.ofMinutes(1));
        Claim next = queue(LOCK, LONG, LONG);
        server.commands().configSet("maxmemory", "1");

        store.release(holder).join();

        assertThat(store.renew(next).join()).isTrue();
    }
}

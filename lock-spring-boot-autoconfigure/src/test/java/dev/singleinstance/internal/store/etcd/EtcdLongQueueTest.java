package dev.singleinstance.internal.store.etcd;

import static dev.singleinstance.internal.store.QueueResult.GRANTED;
import static dev.singleinstance.internal.store.QueueResult.WAITING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.QueueResult;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.EtcdCluster;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.TcpProxy;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.util.StringUtils;

/** Long queues on one lock. */
class EtcdLongQueueTest {

    private static final Duration LONG = Duration.ofMinutes(2);
    private static final String FOLDER = "lock:locks/a/";
    private static final LockRequest WRITER = LockRequest.exclusive("a");
    private static final LockRequest READER = LockRequest.shared("a");

    @AutoClose
    private final EtcdCluster etcd = new EtcdCluster(1);

    @AutoClose
    private final TcpProxy network = TcpProxy.to(etcd.port(0));

    private final Cores cores = new Cores();
    private final LockStore store = storeAt(RedisServer.HOST + ":" + network.port());
    private final LockStore other = storeAt(etcd.endpoint(0));
    private final Set<Claim> woken = ConcurrentHashMap.newKeySet();

    EtcdLongQueueTest() throws IOException {}

    @AfterEach
    void stopInstances() {
        cores.close();
    }

    @Test
    void aCheckThatFindsNothingChangedReadsNoKey() {
        int length = 40;
        List<Claim> line = fill(WRITER, length);
        AtomicInteger keysRead = new AtomicInteger();
        network.rewriteReplies(bytes -> {
            keysRead.addAndGet(StringUtils.countOccurrencesOf(bytes, Claim.TOKEN_PREFIX));
            return bytes;
        });

        assertThat(line.subList(1, length).stream().map(waiter -> ask(store, waiter)))
                .containsOnly(WAITING);
        assertThat(keysRead).hasValue(0);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aClaimHoldsExactlyWhenNoneBeforeItConflicts(int seed) {
        Random random = new Random(seed);
        List<Claim> line = new ArrayList<>();
        for (int step = 0; step < 400; step++) {
            // The queue becomes long, then short, and then long again.
            int length = step / 100 == 2 ? 16 : 64;
            if (line.size() > length) {
                Claim leaving = line.remove(random.nextInt(random.nextBoolean() ? 3 : line.size()));
                storeOf(leaving).release(leaving).join();
            } else {
                int from = random.nextInt(200);
                LockRequest mode = random.nextBoolean() ? READER : WRITER;
                Claim claim = claim(random.nextInt(40) == 0 ? mode : mode.withRange(from, from + random.nextInt(20)));
                line.add(claim);
                boolean waits = random.nextInt(4) > 0;
                boolean granted = waits
                        ? ask(storeOf(claim), claim) == GRANTED
                        : storeOf(claim).acquire(claim).join();
                assertThat(granted).as("step %d", step).isEqualTo(holds(line, claim));
                if (!granted && !waits) {
                    line.remove(claim);
                }
            }
            Claim any = line.get(random.nextInt(line.size()));
            assertThat(ask(storeOf(any), any) == GRANTED).as("step %d", step).isEqualTo(holds(line, any));
        }
    }

    @Test
    void aQueueMovesWhileItsWatchesAreSilent() {
        List<Claim> line = fill(WRITER, 5);
        AtomicInteger hidden = hideEventsOf(FOLDER);

        for (int turn = 1; turn <= 3; turn++) {
            store.release(line.get(turn - 1)).join();
            assertThat(store.queue(line.get(turn), LONG, () -> {}))
                    .succeedsWithin(Duration.ofSeconds(10))
                    .isEqualTo(GRANTED);
            assertThat(ask(store, line.get(turn + 1))).isEqualTo(WAITING);
        }
        assertThat(hidden).hasPositiveValue();
    }

    @Test
    void aKeyFromAnEarlierAttemptIsMovedToItsWaitingLease() {
        fill(WRITER, 5);
        ClaimKey repeated = new ClaimKey(claim(WRITER), FOLDER);

        etcd.ctl(0, "put", repeated.key(), repeated.value());

        assertThat(ask(store, repeated.claim())).isEqualTo(WAITING);

        assertThat(etcd.ctl(0, "lease", "timetolive", "--keys", Long.toHexString(repeated.waitingLease())))
                .contains(repeated.key());
    }

    @Test
    void aQueueMovesBehindTheGrpcProxy() throws IOException {
        LockStore proxied = storeAt(etcd.proxyTo(etcd.port(0)));
        List<Claim> line = List.of(claim(WRITER), claim(WRITER), claim(WRITER));
        assertThat(line.stream().map(claim -> ask(proxied, claim))).containsExactly(GRANTED, WAITING, WAITING);
        fill(WRITER, 5);

        handOver(proxied, line.get(0), line.get(1));
        assertThat(ask(proxied, claim(READER))).isEqualTo(WAITING);
        handOver(proxied, line.get(1), line.get(2));
    }

    private LockStore storeAt(String endpoint) {
        return cores.withoutRedis("lock.store=etcd", "lock.etcd.endpoints=" + endpoint)
                .warmedUp()
                .store();
    }

    private LockStore storeOf(Claim claim) {
        return claim.request().from() % 2 == 0 ? store : other;
    }

    private static Claim claim(LockRequest request) {
        return new Claim(request, LONG, "test");
    }

    private QueueResult ask(LockStore via, Claim claim) {
        return via.queue(claim, LONG, () -> woken.add(claim)).join();
    }

    private List<Claim> fill(LockRequest request, int length) {
        List<Claim> line = new ArrayList<>();
        while (line.size() < length) {
            Claim claim = claim(request);
            ask(store, claim);
            line.add(claim);
        }
        return line;
    }

    private void handOver(LockStore via, Claim holder, Claim next) {
        via.release(holder).join();
        await().pollInterval(Duration.ofMillis(5)).until(() -> woken.contains(next));
        assertThat(ask(via, next)).isEqualTo(GRANTED);
    }

    private static boolean holds(List<Claim> line, Claim claim) {
        return line.subList(0, line.indexOf(claim)).stream()
                .noneMatch(earlier -> earlier.scope().conflictsWith(claim.scope()));
    }

    /** Gives each event for such a key a protobuf tag that the client does not know ({@code z} for {@code Z}), and counts them. */
    private AtomicInteger hideEventsOf(String keyPrefix) {
        Pattern event = Pattern.compile(
                "Z(?=[^ ]\\x01?(\\x08\\x01)?\\x12.\\x01?\\x0a." + Pattern.quote(keyPrefix) + ")", Pattern.DOTALL);
        AtomicInteger hidden = new AtomicInteger();
        network.rewriteReplies(bytes -> event.matcher(bytes).replaceAll(found -> {
            hidden.incrementAndGet();
            return "z";
        }));
        return hidden;
    }
}

package dev.singleinstance.internal.store.etcd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.MemberStore.Due;
import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.EtcdCluster;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What keys and shards leave in etcd. */
class EtcdKeysAndShardsTest {

    private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
    private static final Instant LATER = NOW.plusSeconds(3600);
    private static final Listing EVERYWHERE = new Listing(Optional.of(NOW), true, true);
    private static final JobId MEMBER = JobId.key("report", "a/b");
    private static final String FOLDER = "lock:parts/report/keys/";

    @AutoClose
    private final EtcdCluster etcd = new EtcdCluster(1);

    private final Cores cores = new Cores();
    private final LockStore store =
            cores.withoutRedis(etcd.properties(0)).warmedUp().store();

    EtcdKeysAndShardsTest() throws IOException {}

    @AfterEach
    void stopInstances() {
        cores.close();
    }

    private Due take(int limit) {
        return store.takeDue("report", JobId.Kind.KEY, NOW, limit, LATER).join();
    }

    private List<String> stored() {
        return etcd.keys(0, "lock:").stream()
                .filter(key -> key.contains("report"))
                .toList();
    }

    @Test
    void aMemberIsStoredAsDocumentedAndLeavesNothing() {
        store.writeMember(MEMBER, null, "text", EVERYWHERE, false).join();
        store.appendHistory(MEMBER.name(), "entry", 5).join();
        assertThat(etcd.keys(0, "lock:history/report%3Akey%3Aa%2Fb/")).hasSize(1);
        assertThat(etcd.keys(0, FOLDER))
                .map(key -> key.substring(FOLDER.length()))
                .containsExactly(
                        "due/0000001893456000000/a/b", "failing/a/b", "places/a/b", "records/a/b", "scheduled/a/b");
        take(1);

        store.deleteMember(MEMBER, "text").join();

        assertThat(stored()).isEmpty();
    }

    @Test
    void anEntryWhoseRecordHasVanishedIsDropped() {
        store.writeMember(MEMBER, null, "text", EVERYWHERE, false).join();
        etcd.ctl(0, "del", FOLDER + "records/a/b");

        assertThat(take(5)).isEqualTo(new Due(Map.of(), Optional.empty()));
        assertThat(stored()).isEmpty();
    }

    @Test
    void takersThatComeTogetherEachGetTheirShare() {
        List<String> keys = IntStream.range(10, 50).mapToObj(Integer::toString).toList();
        keys.forEach(key -> store.writeMember(JobId.key("report", key), null, "text", EVERYWHERE, false)
                .join());

        List<CompletableFuture<Due>> takes = Stream.generate(
                        () -> store.takeDue("report", JobId.Kind.KEY, NOW, 5, LATER))
                .limit(5)
                .toList();

        assertThat(takes)
                .map(CompletableFuture::join)
                .allMatch(due -> due.next().equals(Optional.of(NOW)))
                .flatMap(due -> due.records().keySet())
                .containsExactlyInAnyOrderElementsOf(keys.subList(0, 25));
    }

    @Test
    void membersAreTakenThroughTheProxy() throws IOException {
        LockStore proxied = cores.withoutRedis("lock.store=etcd", "lock.etcd.endpoints=" + etcd.proxyTo(etcd.port(0)))
                .warmedUp()
                .store();
        proxied.writeMember(MEMBER, null, "text", EVERYWHERE, false).join();

        assertThat(proxied.takeDue("report", JobId.Kind.KEY, NOW, 5, LATER)
                        .join()
                        .records())
                .isEqualTo(Map.of("a/b", "text"));
        assertThat(proxied.deleteMember(MEMBER, "text").join()).isTrue();
    }

    @Test
    @Tag("slow")
    void aLongIndexIsTakenInOrderAcrossItsHorizons() {
        List<String> keys =
                IntStream.range(1000, 3300).mapToObj(Integer::toString).toList();
        for (int from = 0; from < keys.size(); from += 100) {
            keys.subList(from, from + 100).stream()
                    .map(key -> store.writeMember(JobId.key("report", key), null, "text", EVERYWHERE, false))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
        List<String> taken = new ArrayList<>();

        Due due;
        do {
            due = take(128);
            taken.addAll(due.records().keySet());
        } while (due.next().equals(Optional.of(NOW)));

        assertThat(taken).isEqualTo(keys);
        assertThat(take(0).next()).contains(LATER);
    }
}

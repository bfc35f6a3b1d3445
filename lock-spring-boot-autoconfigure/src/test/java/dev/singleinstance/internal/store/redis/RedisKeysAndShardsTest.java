package dev.singleinstance.internal.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.MemberStore.Due;
import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What keys and shards leave in Redis, and what they need from it. */
class RedisKeysAndShardsTest {

    private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
    private static final Listing EVERYWHERE = new Listing(Optional.of(NOW), true, true);
    private static final JobId MEMBER = JobId.key("report", "a{b}");
    private static final String RECORDS = "lock:{lock:report}:keys";

    @AutoClose
    private final RedisServer server = RedisServer.start(ServerBuild.DEFAULT);

    @AutoClose
    private final Cores cores = new Cores();

    @Test
    void aMemberIsStoredAsDocumentedAndLeavesNothing() {
        LockStore store = cores.at(server.port()).warmedUp().store();
        Claim claim = new Claim(MEMBER.name(), LockRequest.exclusive("report"), Duration.ofMinutes(1), "test");
        store.acquire(claim).join();
        store.writeMember(MEMBER, null, "text", EVERYWHERE, false).join();
        store.appendHistory(MEMBER.name(), "entry", 5).join();
        assertThat(server.commands().keys("*report*"))
                .containsExactlyInAnyOrder(
                        "lock:report%3Akey%3Aa%7Bb%7D",
                        RECORDS,
                        RECORDS + ":due",
                        RECORDS + ":scheduled",
                        RECORDS + ":failing",
                        "lock:{lock:report}:key-history:a%7Bb%7D");

        store.deleteMember(MEMBER, "text").join();
        store.release(claim).join();

        assertThat(server.commands().keys("*report*")).isEmpty();
    }

    @Test
    void anEntryWhoseRecordHasVanishedIsDropped() {
        LockStore store = cores.at(server.port()).warmedUp().store();
        store.writeMember(MEMBER, null, "text", EVERYWHERE, false).join();
        store.writeMember(JobId.key("report", "b"), null, "kept", EVERYWHERE, false)
                .join();
        server.commands().hdel(RECORDS, MEMBER.member());

        assertThat(store.takeDue("report", JobId.Kind.KEY, NOW, 5, NOW.plusSeconds(2))
                        .join())
                .isEqualTo(new Due(Map.of("b", "kept"), Optional.of(NOW.plusSeconds(2))));
        assertThat(List.of(":due", ":scheduled", ":failing"))
                .allSatisfy(set -> assertThat(server.commands().zrange(RECORDS + set, 0, -1))
                        .containsExactly("b"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"-@scripting", "-zadd"})
    void aDeniedCommandIsExplainedAndLeavesNoRecord(String denied) {
        try (RedisServer strict = RedisServer.start(
                        ServerBuild.DEFAULT, "--user", "app", "on", ">secret", "~lock:*", "+@all", denied);
                Cores own = new Cores()) {
            LockStore store = own.at(
                            strict.port(), "spring.data.redis.username=app", "spring.data.redis.password=secret")
                    .warmedUp()
                    .store();

            assertThatThrownBy(() -> store.writeMember(MEMBER, null, "text", EVERYWHERE, false)
                            .join())
                    .hasMessageContaining("Keys and shards need scripts");
            assertThat(store.readRecord(MEMBER.name()).join()).isEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"REDIS_6_2", "REDIS_7_0", "REDIS_8_8", "VALKEY_9"})
    void aFullServerStillHandsOutAndDeletesKeys(ServerBuild build) {
        try (RedisServer full = RedisServer.start(build);
                Cores own = new Cores()) {
            LockStore store = own.at(full.port()).warmedUp().store();
            store.writeMember(MEMBER, null, "text", EVERYWHERE, false).join();
            full.commands().configSet("maxmemory", "1");

            assertThat(store.takeDue("report", JobId.Kind.KEY, NOW, 5, NOW.plusSeconds(2))
                            .join()
                            .records())
                    .hasSize(1);
            assertThat(store.deleteMember(MEMBER, "text").join()).isTrue();
            assertThat(full.commands().keys("*report*")).isEmpty();
        }
    }
}

package dev.singleinstance.internal.store.jdbc;

import static dev.singleinstance.testing.SqlServer.execute;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.Lease;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.sql.SchemaMode;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.SqlServer;
import dev.singleinstance.testing.SqlServer.Kind;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The tables: who creates them, the rights that they need, and what stays in them. */
class SchemaTest {

    @AutoClose
    private static final SqlServers servers = new SqlServers();

    @AutoClose
    private final SqlInstances instances = new SqlInstances();

    @ParameterizedTest
    @EnumSource
    void tenInstancesCreateItTogether(Kind kind) throws Exception {
        String url = servers.get(kind).newDatabase();
        CountDownLatch connected = new CountDownLatch(10);

        Threads.inParallel(10, thread -> {
            Core core = instances.core(url, connection -> {
                connected.countDown();
                await().pollInterval(Duration.ofMillis(1)).until(() -> connected.getCount() == 0);
            });

            assertThat(core.tryLock("lock-" + thread, 30_000)).isPresent();
            assertThat(core.store()
                            .writeRecord("job-" + thread, null, "text", false)
                            .join())
                    .isTrue();
            assertThat(core.store().appendHistory("job-" + thread, "entry", 1).join())
                    .isTrue();
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MYSQL"})
    void readingAndWritingRowsIsAllThatItNeeds(Kind kind) throws Exception {
        String url = servers.get(kind).newDatabase();
        instances.core(url);
        execute(url, "CREATE USER app");
        SqlInstances.TABLES.forEach(
                table -> execute(url, "GRANT SELECT, INSERT, UPDATE, DELETE ON " + table + " TO app"));
        String asApp = url.replace("user=" + SqlServer.USER, "user=app");

        assertThatThrownBy(() -> execute(asApp, "CREATE TABLE other (id INT)"))
                .rootCause()
                .hasMessageContaining("denied");
        Drill.on(
                instances.core(asApp, SchemaMode.NEVER, connection -> {}),
                instances.core(asApp, SchemaMode.ALWAYS, connection -> {}));
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MYSQL"})
    void aReleasedLockLeavesNoRow(Kind kind) throws Exception {
        String url = servers.get(kind).newDatabase();
        LockManager locks = instances.core(url).locks();
        useEveryKindOfLock(locks, "first");
        int before = rows(url);

        Threads.inParallel(10, thread -> useEveryKindOfLock(locks, "name-" + thread));

        await().untilAsserted(() -> assertThat(rows(url)).isEqualTo(before));
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MYSQL"})
    void theRowsOfADeadHolderGoThoughNobodyAsksForItsLocksAgain(Kind kind) {
        String url = servers.get(kind).newDatabase();
        LockStore dying = instances.core(url).store();
        Core survivor = instances.core(url);
        Lease kept = survivor.tryLock("kept", 86_400_000).orElseThrow();
        int before = rows(url);
        for (int i = 0; i < 20; i++) {
            LockRequest request = i % 2 == 0 ? LockRequest.exclusive("name-" + i) : LockRequest.shared("name-" + i);
            assertThat(dying.acquire(new Claim(request, Duration.ofSeconds(1), "dying"))
                            .join())
                    .isTrue();
        }
        dying.close();
        assertThat(rows(url)).isGreaterThan(before);

        await().untilAsserted(() -> {
            // A minute passes, and the survivor goes about its own work.
            instances.time.freeze();
            survivor.store().readRecord("job").join();
            assertThat(rows(url)).isEqualTo(before);
        });
        assertThat(survivor.store().isBusy(kept.name()).join()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"UPDATE, lock", "DELETE, lock", "INSERT, record", "UPDATE, record", "DELETE, record"})
    void aMissingRightStopsTheStart(String right, String table) {
        String url = servers.get(Kind.POSTGRESQL).newDatabase();
        String user = "user_" + right.toLowerCase(Locale.ROOT) + table;
        instances.core(url);
        execute(url, "CREATE USER " + user + "; GRANT ALL ON ALL TABLES IN SCHEMA public TO " + user);
        execute(url, "REVOKE " + right + " ON single_instance_" + table + " FROM " + user);

        assertThatThrownBy(() -> instances.core(url.replace("user=" + SqlServer.USER, "user=" + user)))
                .isInstanceOf(SetupException.class)
                .hasMessageContaining("permission denied for table single_instance_" + table);
    }

    @Test
    void withoutRightsOnTheHistoryAllElseWorks() {
        String url = servers.get(Kind.POSTGRESQL).newDatabase();
        instances.core(url);
        execute(url, "CREATE USER forgetful; GRANT ALL ON single_instance_lock, single_instance_record TO forgetful");

        LockStore store = instances
                .core(url.replace("user=" + SqlServer.USER, "user=forgetful"))
                .store();

        assertThat(store.appendHistory("job", "entry", 1).join()).isFalse();
        assertThat(store.readHistory("job", 1).join()).isEmpty();
        assertThat(store.hasWaves()).isTrue();
    }

    private static void useEveryKindOfLock(LockManager locks, String name) throws InterruptedException {
        for (LockRequest request : List.of(
                LockRequest.exclusive(name + "a"),
                LockRequest.shared(name + "b"),
                LockRequest.exclusive(name + "c").withRange(1, 2))) {
            try (Lease lease = locks.tryAcquire(request).orElseThrow()) {
                assertThat(lease.fencingToken()).isPositive();
                assertThat(locks.tryAcquire(LockRequest.exclusive(request.name()), Duration.ofMillis(20)))
                        .isEmpty();
            }
        }
    }

    private static int rows(String url) {
        return SqlInstances.TABLES.stream()
                .mapToInt(table -> execute(url, "SELECT 1 FROM " + table).size())
                .sum();
    }
}

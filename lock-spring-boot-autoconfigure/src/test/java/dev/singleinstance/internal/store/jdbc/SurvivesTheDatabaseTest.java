package dev.singleinstance.internal.store.jdbc;

import static dev.singleinstance.testing.SqlServer.execute;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobKey;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.Lease;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.LossReason;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.sql.SchemaMode;
import dev.singleinstance.internal.sql.Tables;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.SqlServer;
import dev.singleinstance.testing.SqlServer.Kind;
import dev.singleinstance.testing.TcpProxy;
import dev.singleinstance.testing.TestApp;
import dev.singleinstance.testing.Threads;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.sql.DriverManager;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** One application, a real database, and a network between them. The last two fail. */
@ExtendWith(OutputCaptureExtension.class)
class SurvivesTheDatabaseTest {

    private static final Duration TIMEOUT = Duration.ofMillis(600);
    private static final Duration TTL = Duration.ofSeconds(2);
    private static final Duration SOON = Duration.ofSeconds(3);
    private static final List<String> PROPERTIES = List.of("lock.command-timeout=" + TIMEOUT, "lock.ttl=" + TTL);

    /** As text, or as the bytes of that text. */
    private static final String TOKEN = "si1:[0-9a-f]{8}|7369313a|[0-9a-f]{8}-[0-9a-f]{4}-4";

    @AutoClose
    private static final SqlServers servers = new SqlServers();

    private final SqlInstances instances = new SqlInstances();
    private SqlServer server;
    private String url;
    private TcpProxy network;

    static class Reports {
        @SingleInstance(name = "report")
        void report(@JobKey String tenant) {}
    }

    @AfterEach
    void stop() {
        if (network != null) {
            server.thaw();
            instances.close();
            network.close();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "POSTGRESQL, freeze",
        "POSTGRESQL, blackhole",
        "POSTGRESQL, cut",
        "MYSQL, freeze",
        "MYSQL, blackhole",
        "MARIADB, blackhole"
    })
    void callsFailInTimeTheHolderIsToldAndThenAllIsWell(Kind kind, String outage) throws Exception {
        TestApp app = warmedUp(instances.app(connect(kind), PROPERTIES, Reports.class));
        JobScheduler scheduler = app.bean(JobScheduler.class);
        Lease held = app.tryAcquire("held").orElseThrow();
        Lease released = app.tryAcquire("released").orElseThrow();
        CompletableFuture<LossReason> told = new CompletableFuture<>();
        held.onLoss(told::complete);
        List<ThrowingCallable> calls = List.of(
                () -> app.tryAcquire("free"),
                () -> app.bean(LockManager.class).tryAcquire(LockRequest.shared("held"), Duration.ofMinutes(1)),
                held::fencingToken,
                () -> scheduler.schedule("report", "acme", JobSchedule.every(Duration.ofDays(1))),
                () -> scheduler.keys("report").toList(),
                () -> scheduler.job("report").pause());
        LockManager rival = instances.core(url).locks();

        long start = System.nanoTime();
        begin(outage);
        Future<Boolean> toldBeforeTakeover = Threads.start(() -> outage.equals("freeze")
                ? told.get(TTL.toNanos() - (System.nanoTime() - start), TimeUnit.NANOSECONDS) != null
                : rival.tryAcquire(LockRequest.exclusive("held"), Duration.ofSeconds(10))
                                .isPresent()
                        && told.isDone());

        // More calls than the store has connections, so that some wait for one.
        Threads.inParallel(
                calls.size(),
                i -> inTime(() -> assertThatThrownBy(calls.get(i)).isInstanceOf(LockStoreException.class)));
        inTime(released::close);
        assertThat(toldBeforeTakeover.get()).isTrue();
        assertThat(told).isCompletedWithValue(LossReason.EXPIRED);

        end();
        await().atMost(SOON)
                .ignoreException(LockStoreException.class)
                .until(() -> app.isFree("free") && app.isFree("released"));
        assertThat(held.isHeld()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"POSTGRESQL, blackhole", "MYSQL, freeze"})
    void startsAndStopsDuringAnOutage(Kind kind, String outage) throws Exception {
        String proxied = connect(kind);
        begin(outage);

        // The bound rules out the drivers' own waits, which have no end, and the pool's 30 s.
        TestApp app = Threads.start(() -> instances.app(proxied, PROPERTIES)).get(10, TimeUnit.SECONDS);
        inTime(() -> assertThatThrownBy(() -> app.tryAcquire("a")).isInstanceOf(LockStoreException.class));
        end();
        await().atMost(SOON)
                .ignoreException(LockStoreException.class)
                .until(() -> app.tryAcquire("b").isPresent());

        begin(outage);
        assertThat(CompletableFuture.runAsync(app::close)).succeedsWithin(SOON);
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MYSQL"})
    void aLeaseOutlivesConnectionsThatDiedSilently(Kind kind) throws Exception {
        TestApp app = warmedUp(instances.app(connect(kind), PROPERTIES));

        try (Lease lease = app.tryAcquire("a").orElseThrow()) {
            network.blackhole();
            network.heal();

            await().during(TTL).until(lease::isHeld);
        }
    }

    @Test
    void anAttemptToConnectThatNeverEndsKeepsNoLaterOneBack() {
        CountDownLatch never = new CountDownLatch(1);
        AtomicInteger attempts = new AtomicInteger();
        String h2 = "jdbc:h2:mem:" + UUID.randomUUID();
        ConnectionSource hangsOnce = () -> {
            if (attempts.getAndIncrement() == 0) {
                await().forever().until(() -> never.getCount() == 0);
            }
            return DriverManager.getConnection(h2);
        };
        try (SqlInstances own = new SqlInstances();
                Core core = Core.on(
                        new JdbcStore(hangsOnce, "lock:", new Tables(SchemaMode.ALWAYS), TIMEOUT, own.time),
                        own.time,
                        "a")) {
            await().ignoreException(LockStoreException.class)
                    .until(() -> core.tryLock("a", 30_000).isPresent());
        } finally {
            never.countDown();
        }
    }

    @Test
    void anErrorThatQuotesTheRowShowsNoToken(CapturedOutput output) {
        TestApp app = warmedUp(instances.app(connect(Kind.POSTGRESQL), PROPERTIES));
        execute(url, "ALTER TABLE single_instance_lock ADD CONSTRAINT no_entry CHECK (false) NOT VALID");

        for (LockRequest request : List.of(LockRequest.exclusive("a"), LockRequest.shared("b"))) {
            assertThat(traceOf(() -> app.bean(LockManager.class).tryAcquire(request)))
                    .contains("no_entry")
                    .doesNotContainPattern(TOKEN);
        }
        await().until(() -> output.getAll().contains("no_entry"));
        assertThat(output.getAll()).doesNotContainPattern(TOKEN);
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MYSQL"})
    void aRefusedOrBrokenLoginShowsNoPassword(Kind kind, CapturedOutput output) {
        String asStranger = connect(kind).replace("user=" + SqlServer.USER, "user=stranger&password=swordfish");
        ThrowingCallable use = () -> instances.app(asStranger, PROPERTIES).tryAcquire("a");

        assertThat(traceOf(use)).contains("stranger").doesNotContain("swordfish");
        network.cut();
        assertThat(traceOf(use)).doesNotContain("swordfish");
        assertThat(output.getAll()).doesNotContain("swordfish");
    }

    /** Returns the URL of a new database, through the network. */
    private String connect(Kind kind) {
        server = servers.get(kind);
        url = server.newDatabase();
        network = TcpProxy.to(server.port());
        return SqlServer.through(url, network.port());
    }

    /** Slow replies make the store open all its connections. A cold driver can take longer than the time-out over the first. */
    private TestApp warmedUp(TestApp app) {
        network.delay(Duration.ZERO, Duration.ofMillis(10));
        await().pollDelay(Duration.ZERO)
                .ignoreExceptions()
                .untilAsserted(() -> Threads.inParallel(16, i -> app.isFree("warm-up-" + i)));
        network.heal();
        return app;
    }

    private void begin(String outage) {
        switch (outage) {
            case "cut" -> network.cut();
            case "blackhole" -> network.blackhole();
            default -> server.freeze();
        }
    }

    private void end() {
        network.heal();
        server.thaw();
    }

    /** The allowance is for a busy machine, and leaves no room for a second time-out. */
    private static void inTime(Runnable call) {
        long start = System.nanoTime();
        call.run();
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(TIMEOUT.multipliedBy(2));
    }

    private static String traceOf(ThrowingCallable call) {
        StringWriter trace = new StringWriter();
        catchThrowable(call).printStackTrace(new PrintWriter(trace));
        return trace.toString();
    }
}

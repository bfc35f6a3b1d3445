package dev.singleinstance.internal.transaction;

import static dev.singleinstance.internal.aspect.ReactiveLockTest.SOON;
import static dev.singleinstance.internal.aspect.ReactiveLockTest.errorOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.LockBusyException;
import dev.singleinstance.LockLostException;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.WithLock;
import dev.singleinstance.testing.FreezableTime;
import dev.singleinstance.testing.TestApp;
import io.r2dbc.spi.ConnectionFactories;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Which reactive transactions commit after a lease is lost. No cancel comes in time to help, unless a test says so. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ReactiveCommitTest {

    static class Manager extends R2dbcTransactionManager {
        volatile Mono<Void> slowCommit = Mono.empty();

        Manager() {
            super(ConnectionFactories.get("r2dbc:h2:mem:///" + UUID.randomUUID() + "?options=DB_CLOSE_DELAY=-1"));
        }

        @Override
        protected Mono<Void> doCommit(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return slowCommit.then(Mono.defer(() -> super.doCommit(manager, status)));
        }
    }

    @EnableTransactionManagement
    static class Service {
        @WithLock(name = "lock")
        Mono<Void> lock(Mono<Void> work) {
            return work;
        }

        @SingleInstance(name = "job")
        Mono<Void> job(Mono<Void> work) {
            return work;
        }

        @WithLock(name = "lock")
        @Transactional
        Mono<Void> transactionalLock(Mono<Void> work) {
            return work;
        }

        @SingleInstance(name = "transactional")
        @Transactional
        Flux<Void> transactionalJob(Mono<Void> work) {
            return work.flux();
        }

        @WithLock(name = "lasting", ttl = "1h")
        Mono<Void> lastingLock(Mono<Void> work) {
            return work;
        }

        @WithLock(name = "lock", interruptOnLoss = false)
        @Transactional
        Mono<Void> finishingLock(Mono<Void> work) {
            return work;
        }

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        Mono<Void> inNew(Mono<Void> work) {
            return work;
        }
    }

    @AutoClose
    private final TestApp app = new TestApp().start(Manager.class, Service.class, FreezableTime.class);

    private final Service service = app.bean(Service.class);
    private final FreezableTime time = app.bean(FreezableTime.class);
    private final Manager manager = app.bean(Manager.class);
    private final DatabaseClient sql = DatabaseClient.create(manager.getConnectionFactory());
    private final Mono<Void> freeze = Mono.fromRunnable(time::freeze);

    /** Shutdown waits for them. */
    @AfterEach
    void tellLosses() {
        time.keepLossesQuiet(false);
    }

    @BeforeEach
    void emptyTable() {
        time.keepLossesQuiet(true);
        manager.slowCommit = Mono.empty();
        sql.sql("drop table if exists entry; create table entry (text varchar(20))")
                .then()
                .block(SOON);
    }

    Stream<UnaryOperator<Mono<Void>>> guardedTransactions() {
        return Stream.of(
                service::transactionalLock,
                work -> service.transactionalJob(work).then(),
                work -> service.lock(inTransaction(work)),
                work -> service.job(inTransaction(work)),
                work -> service.transactionalJob(service.inNew(work)).then(),
                // Of two leases, only the outer one is lost; then only the inner one.
                work -> service.job(service.lastingLock(inTransaction(work))),
                work -> service.lastingLock(service.lock(inTransaction(work))),
                // The outer call has not asked to finish.
                work -> service.job(service.finishingLock(work)),
                // A caller's transaction.
                work -> inTransaction(service.lock(work)),
                work -> inTransaction(service.job(work)),
                work -> inTransaction(service.finishingLock(work)),
                work -> inTransaction(service.lock(Mono.empty()).then(work)),
                work -> inTransaction(service.lock(Mono.empty()).then(service.inNew(service.lock(work)))));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("guardedTransactions")
    void commitsOnlyWhileTheLeaseIsHeld(UnaryOperator<Mono<Void>> transaction) {
        transaction.apply(insert("held")).block(SOON);

        assertThat(errorOf(transaction.apply(insert("late").then(freeze)))).isInstanceOf(LockLostException.class);

        assertThat(entries()).containsExactly("held");
        assertThat(List.of("lock", "job", "transactional", "lasting")).allMatch(app::isFree);
    }

    @Test
    void aLossThatIsNoticedRollsBack() {
        time.keepLossesQuiet(false);

        assertThat(errorOf(service.transactionalLock(insert("late").then(freeze).then(Mono.never()))))
                .isInstanceOf(LockLostException.class);

        assertThat(entries()).isEmpty();
    }

    @Test
    void aMethodThatAskedToFinishCommits() {
        service.finishingLock(insert("finished").then(freeze)).block(SOON);

        assertThat(entries()).containsExactly("finished");
    }

    @Test
    void aTransactionThatBeginsAfterTheLossRollsBack() {
        assertThat(errorOf(service.lock(freeze.then(inTransaction(insert("late"))))))
                .isInstanceOf(LockLostException.class);

        assertThat(entries()).isEmpty();
    }

    @Test
    void aCallersTransactionKeepsTheLockAndLendsItToOneCallAtATime() {
        Mono<Void> locked =
                Mono.fromRunnable(() -> assertThat(app.isFree("lock")).isFalse());
        Mono<Void> first = service.lock(Mono.empty());

        inTransaction(first.then(locked).then(service.lock(insert("again"))).then(locked))
                .block(SOON);
        assertThat(app.isFree("lock")).isTrue();

        assertThat(errorOf(inTransaction(first.then(Mono.when(service.lock(Mono.never()), first)))))
                .isInstanceOf(LockBusyException.class);
        await().until(() -> app.isFree("lock"));
    }

    @Test
    void aCancelDuringTheCommitKeepsTheLockUntilItEnds() {
        Sinks.Empty<Void> commit = Sinks.empty();
        manager.slowCommit = commit.asMono();
        // Off the subscribing thread, which would keep the lock by itself.
        Disposable call = service.transactionalLock(
                        Mono.delay(Duration.ofMillis(50)).then(insert("committed")))
                .subscribe();
        await().until(() -> commit.currentSubscriberCount() == 1);

        call.dispose();

        assertThat(app.isFree("lock")).isFalse();
        commit.emitEmpty(Sinks.EmitFailureHandler.FAIL_FAST);
        await().until(() -> app.isFree("lock"));
        assertThat(entries()).containsExactly("committed");
    }

    private Mono<Void> inTransaction(Mono<Void> work) {
        return TransactionalOperator.create(manager).transactional(work);
    }

    private Mono<Void> insert(String text) {
        return sql.sql("insert into entry values (:text)").bind("text", text).then();
    }

    private List<String> entries() {
        return sql.sql("select text from entry order by text")
                .mapValue(String.class)
                .all()
                .collectList()
                .block(SOON);
    }
}

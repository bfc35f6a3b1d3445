package dev.singleinstance.internal.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.singleinstance.internal.jpa.Shop.Account;
import dev.singleinstance.internal.jpa.Shop.Limits;
import dev.singleinstance.internal.jpa.Shop.Line;
import dev.singleinstance.internal.jpa.Shop.Plan;
import jakarta.persistence.EntityManager;
import jakarta.persistence.LockModeType;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Phaser;
import org.hibernate.Hibernate;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.dao.OptimisticLockingFailureException;

/** The caller loaded entities before it had the lock, and another holder has changed their rows since. */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class OpenInViewTest {

    @AutoClose
    private final Shop shop = onH2();

    private final Shop.Service service = shop.service;
    private final EntityManager entities = shop.entities;

    @BeforeEach
    void reset() {
        shop.reset();
    }

    /** The first four hold every connection of the pool when they ask for the lock. */
    @Test
    void twentyConcurrentIncrementsAllCount() throws Exception {
        Phaser firstFour = new Phaser(4) {
            @Override
            protected boolean onAdvance(int phase, int parties) {
                return true;
            }
        };
        Callable<Object> request = Executors.callable(() -> shop.request(() -> {
            shop.account();
            shop.plan();
            firstFour.arriveAndAwaitAdvance();
            service.locked(() -> {
                shop.account().balance++;
                shop.plan().seats++;
            });
        }));
        ExecutorService threads = Executors.newFixedThreadPool(20);
        try {
            for (Future<Object> each : threads.invokeAll(Collections.nCopies(20, request))) {
                each.get();
            }
        } finally {
            threads.shutdown();
        }

        shop.stored(account ->
                assertThat(List.of(account.balance, shop.plan().seats)).containsExactly(1020L, 20L));
    }

    @Test
    void theCallersEntityIsUpToDateAndStaysManaged() {
        shop.request(() -> {
            Account account = shop.account();
            shop.meanwhile(other -> {
                other.balance++;
                other.plan = shop.plan();
                other.plan.seats = 5;
            });

            service.locked(() -> account.balance++);

            assertThat(service.read(shop::account)).isSameAs(account);
            assertThat(Hibernate.isInitialized(account.lines)).isFalse();
            assertThat(account.texts()).containsExactly("a", "b");
            assertThat(account.plan.seats()).isEqualTo(5);
            assertThat(account.plan).isSameAs(shop.plan());
            shop.inTransaction(() -> account.note = "later");
        });

        shop.stored(account -> assertThat(account.balance + account.note).isEqualTo("1002later"));
    }

    @Test
    void valuesWithoutEqualsCatchUpToo() {
        shop.inTransaction(() -> entities.persist(new Shop.Tally()));
        Runnable count = () -> {
            Shop.Tally tally = entities.find(Shop.Tally.class, 1L);
            tally.json.count++;
            tally.converted.count++;
        };
        shop.request(() -> {
            entities.find(Shop.Tally.class, 1L);
            shop.meanwhile(account -> count.run());
            service.locked(count);
        });

        Shop.Tally stored = entities.find(Shop.Tally.class, 1L);
        assertThat(List.of(stored.json.count, stored.converted.count)).containsExactly(2, 2);
    }

    @Test
    void unsavedChangesAreKeptFieldByField() {
        shop.request(() -> {
            Account account = shop.account();
            account.note = "mine";
            account.address.street = "mine";
            account.limits = new Limits(2, 1);
            account.lines.get(0).text = "mine";
            account.plan = new Plan();
            account.plan.id = 2;
            Session session = (Session) entities.getDelegate();
            session.persist(account.plan);
            session.remove(shop.plan());
            shop.meanwhile(other -> {
                other.balance++;
                other.note = "theirs";
                other.address.town = "theirs";
                other.limits = new Limits(1, 3);
                other.lines.get(1).text = "theirs";
            });

            service.locked(() -> account.balance++);
        });

        shop.stored(account -> {
            assertThat(account.balance + account.note).isEqualTo("1002mine");
            assertThat(account.address.street + account.address.town).isEqualTo("minetheirs");
            assertThat(account.limits).isEqualTo(new Limits(2, 3));
            assertThat(account.texts()).containsExactly("mine", "theirs");
            assertThat(account.plan.seats()).isZero();
            assertThat(shop.plan()).isNull();
        });
    }

    @Test
    void anEmbeddableMayComeAndGo() {
        shop.request(() -> {
            Account account = shop.account();
            shop.meanwhile(other -> other.address = null);
            assertThat(service.read(() -> account.address)).isNull();
            shop.meanwhile(other -> other.address = new Shop.Address());
            service.locked(() -> account.address.town += " town");
        });

        shop.stored(account -> assertThat(account.address.town).isEqualTo("old town"));
    }

    @Test
    void collectionsHaveTheChangesOfBoth() {
        shop.request(() -> {
            Account account = shop.account();
            List<Line> lines = account.lines;
            change(account, "a", "mine");
            shop.meanwhile(other -> change(other, "b", "theirs"));

            service.locked(() -> assertHasBoth(account));

            assertThat(account.lines).isSameAs(lines);
        });

        shop.stored(OpenInViewTest::assertHasBoth);
    }

    @Test
    void aLoopOverACollectionGoesOnAndCanRemove() {
        shop.request(() -> {
            Account account = shop.account();
            for (Line line : account.lines) {
                shop.meanwhile(other -> other.add("after " + line.text));
                service.locked(() -> line.text += "!");
            }
            for (var lines = account.lines.iterator(); lines.hasNext(); ) {
                Line line = lines.next();
                if (service.read(() -> line.text.equals("a!"))) {
                    lines.remove();
                }
            }
            service.locked(() -> {});
        });

        shop.stored(account -> assertThat(account.texts()).containsExactly("b!", "after a", "after b"));
    }

    @Test
    void catchingUpWritesNothing() {
        shop.request(() -> {
            Account account = shop.account();
            List.of(account.lines, account.tags, account.notices, account.quotas)
                    .forEach(Hibernate::initialize);
            shop.plan();
            shop.meanwhile(other -> {
                change(other, "b", "theirs");
                other.address.town = "theirs";
                other.plan = shop.plan();
                other.plan.seats++;
            });
            service.read(() -> null);

            assertThat(statementsOf(() -> shop.inTransaction(() -> {}))).isZero();
            assertThat(entities.unwrap(Session.class).getFetchBatchSize()).isLessThan(2);
        });
    }

    @Test
    void aVersionStillRefusesTheCallersOwnStaleChange() {
        shop.request(() -> {
            Plan plan = shop.plan();
            plan.name = "mine";
            shop.meanwhile(other -> shop.plan().seats++);

            assertThatThrownBy(() -> service.locked(() -> assertThat(plan.seats).isOne()))
                    .isInstanceOf(OptimisticLockingFailureException.class);
        });
        shop.request(() -> {
            shop.plan().name = "undisputed";
            service.locked(() -> shop.plan().seats++);
        });

        shop.stored(account -> assertThat(shop.plan().seats + shop.plan().name).isEqualTo("2undisputed"));
    }

    @Test
    void aReadOnlyEntityIsUpToDateAndStaysReadOnly() {
        shop.request(() -> {
            Plan plan = shop.plan();
            entities.unwrap(Session.class).setReadOnly(plan, true);
            shop.meanwhile(other -> shop.plan().seats++);

            service.locked(() -> assertThat(plan.seats++).isOne());
        });

        shop.stored(account -> assertThat(shop.plan().seats).isOne());
    }

    @Test
    void aDeletedRowIsNotFoundAndItsParentStaysManaged() {
        shop.request(() -> {
            Account account = shop.account();
            Line line = account.lines.get(0);
            shop.meanwhile(other -> other.lines.remove(0));

            service.locked(() -> {
                assertThat(entities.find(Line.class, line.id)).isNull();
                account.balance++;
            });

            assertThat(line.account).isSameAs(account);
        });

        shop.stored(account -> assertThat(account.balance).isEqualTo(1001));
    }

    @Test
    void aChangeToADeletedRowFailsTheCommit() {
        shop.request(() -> {
            shop.account().note = "mine";
            shop.meanwhile(entities::remove);

            assertThatThrownBy(() -> service.locked(() -> {})).isInstanceOf(OptimisticLockingFailureException.class);
        });
    }

    @Test
    void aCallersTransactionCatchesUpAndKeepsItsWrites() {
        shop.inTransaction(() -> {
            Account account = shop.account();
            Plan plan = shop.plan();
            account.add("mine");
            entities.persist(account.lines.get(2));
            shop.meanwhile(other -> {
                other.balance++;
                shop.plan().seats++;
            });

            service.locked(() -> account.balance++);

            assertThat(account.texts()).containsExactly("a", "b", "mine");
            assertThat(entities.getLockMode(plan)).isNotEqualTo(LockModeType.PESSIMISTIC_FORCE_INCREMENT);
            plan.seats++;
        });

        shop.stored(account -> {
            assertThat(List.of(account.balance, shop.plan().seats)).containsExactly(1002L, 2L);
            assertThat(account.texts()).containsExactly("a", "b", "mine");
        });
    }

    @Test
    void aCallersRollbackUndoesWhatItHadFlushed() {
        assertThatThrownBy(() -> shop.inTransaction(() -> {
                    shop.account().balance++;
                    entities.flush();
                    service.read(() -> null);
                    throw new IllegalStateException("Declined");
                }))
                .hasMessage("Declined");

        shop.stored(account -> assertThat(account.balance).isEqualTo(1000));
    }

    @Test
    void aJobThatIsCalledDirectlyCatchesUpToo() {
        shop.request(() -> {
            Account account = shop.account();
            shop.meanwhile(other -> other.balance++);
            service.job(() -> account.balance++);
        });

        shop.stored(account -> assertThat(account.balance).isEqualTo(1002));
    }

    @Test
    void soDoesEachEntityManagerFactory() {
        try (Shop second = onH2().reset()) {
            shop.request(() -> second.request(() -> {
                List<Account> accounts = List.of(shop.account(), second.account());
                shop.meanwhile(other -> other.balance = 1);
                second.meanwhile(other -> other.balance = 2);

                service.locked(() ->
                        assertThat(accounts).extracting(each -> each.balance).containsExactly(1L, 2L));
            }));
        }
    }

    @Test
    void itTakesOneQueryForEachKindAndNoneForAReentryOrAnEmptySession() {
        shop.inTransaction(() -> {
            for (int id = 2; id <= 50; id++) {
                Account account = new Account();
                account.id = id;
                entities.persist(account);
            }
        });
        shop.request(() -> {
            assertThat(statementsOf(() -> service.read(() -> null))).isZero();
            entities.createQuery("from account a join fetch a.tags", Account.class)
                    .getResultList();

            assertThat(statementsOf(() -> service.read(() -> service.read(() -> null))))
                    .isEqualTo(2);
        });
    }

    private static Shop onH2() {
        return new Shop("jdbc:h2:mem:" + UUID.randomUUID(), "sa", true);
    }

    private static void change(Account account, String removed, String added) {
        account.lines.removeIf(line -> line.text.equals(removed));
        account.add(added);
        account.tags.remove(removed);
        account.tags.add(added);
        account.notices.remove(removed);
        account.notices.add(added);
        account.quotas.remove(removed);
        account.quotas.put(added, 2);
    }

    private static void assertHasBoth(Account account) {
        assertThat(account.texts()).containsExactly("theirs", "mine");
        assertThat(account.tags).containsExactlyInAnyOrder("theirs", "mine");
        assertThat(account.notices).containsExactly("theirs", "mine");
        assertThat(account.quotas).isEqualTo(Map.of("theirs", 2, "mine", 2));
    }

    private long statementsOf(Runnable work) {
        Statistics statistics = shop.factory.unwrap(SessionFactory.class).getStatistics();
        statistics.clear();
        work.run();
        return statistics.getPrepareStatementCount();
    }
}

package dev.singleinstance.internal.jpa;

import com.zaxxer.hikari.HikariDataSource;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.WithLock;
import dev.singleinstance.autoconfigure.JobAutoConfiguration;
import dev.singleinstance.autoconfigure.LockAutoConfiguration;
import jakarta.persistence.AttributeConverter;
import jakarta.persistence.CascadeType;
import jakarta.persistence.Convert;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Embedded;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Lob;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.OrderBy;
import jakarta.persistence.OrderColumn;
import jakarta.persistence.Version;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.hibernate.annotations.JdbcTypeCode;
import org.hibernate.type.SqlTypes;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.support.OpenEntityManagerInViewInterceptor;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.context.request.ServletWebRequest;

/** An application with Hibernate, open-in-view and a pool of four connections. It uses nothing that Boot 3.5 lacks. */
final class Shop implements AutoCloseable {

    @Entity(name = "account")
    static class Account {
        @Id
        long id = 1;

        long balance = 1000;
        String note = "";

        @Lob
        String terms = "long";

        @Embedded
        Address address = new Address();

        @Embedded
        Limits limits = new Limits(1, 1);

        @ManyToOne(fetch = FetchType.LAZY)
        Plan plan;

        @OneToMany(mappedBy = "account", cascade = CascadeType.ALL, orphanRemoval = true)
        @OrderBy("id")
        List<Line> lines = new ArrayList<>();

        @ElementCollection
        Set<String> tags = new HashSet<>(Set.of("a", "b"));

        @ElementCollection
        @OrderColumn
        List<String> notices = new ArrayList<>(List.of("a", "b"));

        @ElementCollection
        Map<String, Integer> quotas = new HashMap<>(Map.of("a", 1, "b", 1));

        void add(String text) {
            Line line = new Line();
            line.account = this;
            line.text = text;
            lines.add(line);
        }

        List<String> texts() {
            return lines.stream().map(line -> line.text).toList();
        }
    }

    @Entity(name = "tally")
    static class Tally {
        @Id
        long id = 1;

        @JdbcTypeCode(SqlTypes.JSON)
        Counter json = new Counter();

        @Convert(converter = CounterAsNumber.class)
        Counter converted = new Counter();
    }

    /** It has no {@code equals}. */
    public static class Counter {
        public int count;
    }

    public static class CounterAsNumber implements AttributeConverter<Counter, Integer> {
        @Override
        public Integer convertToDatabaseColumn(Counter counter) {
            return counter.count;
        }

        @Override
        public Counter convertToEntityAttribute(Integer count) {
            Counter counter = new Counter();
            counter.count = count;
            return counter;
        }
    }

    @Embeddable
    static class Address {
        String street = "old";
        String town = "old";
    }

    @Embeddable
    record Limits(int daily, int monthly) {}

    @Entity(name = "line")
    static class Line {
        @Id
        @GeneratedValue(strategy = GenerationType.IDENTITY)
        Long id;

        @ManyToOne(cascade = CascadeType.DETACH)
        Account account;

        String text;
    }

    @Entity(name = "plan")
    static class Plan {
        @Id
        long id = 1;

        @Version
        int version;

        long seats;
        String name = "";

        long seats() {
            return seats;
        }
    }

    @EnableTransactionManagement
    @ImportAutoConfiguration({AopAutoConfiguration.class, LockAutoConfiguration.class, JobAutoConfiguration.class})
    static class Service {

        @WithLock(name = "account", maxWait = "30s")
        @Transactional
        void locked(Runnable work) {
            work.run();
        }

        @WithLock(name = "account")
        <T> T read(Supplier<T> work) {
            return work.get();
        }

        @SingleInstance(name = "job")
        @Transactional
        void job(Runnable work) {
            work.run();
        }
    }

    final EntityManagerFactory factory;
    final EntityManager entities;
    final Service service;
    private final TransactionTemplate transactions;
    private final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();

    Shop(String url, String user, boolean autoCommit) {
        TestPropertyValues.of("lock.store=memory").applyTo(context);
        context.registerBean(HikariDataSource.class, () -> {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl(url);
            pool.setUsername(user);
            pool.setAutoCommit(autoCommit);
            pool.setMaximumPoolSize(4);
            return pool;
        });
        context.registerBean(LocalContainerEntityManagerFactoryBean.class, () -> {
            LocalContainerEntityManagerFactoryBean bean = new LocalContainerEntityManagerFactoryBean();
            bean.setDataSource(context.getBean(DataSource.class));
            bean.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            bean.setJpaPropertyMap(
                    Map.of("hibernate.hbm2ddl.auto", "create-only", "hibernate.generate_statistics", true));
            bean.setManagedTypes(PersistenceManagedTypes.of(
                    Account.class.getName(), Line.class.getName(), Plan.class.getName(), Tally.class.getName()));
            return bean;
        });
        context.registerBean(
                JpaTransactionManager.class,
                () -> new JpaTransactionManager(context.getBean(EntityManagerFactory.class)));
        context.register(Service.class);
        context.refresh();
        factory = context.getBean(EntityManagerFactory.class);
        entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
        service = context.getBean(Service.class);
        transactions = new TransactionTemplate(context.getBean(JpaTransactionManager.class));
    }

    /** Leaves one account with the lines a and b, and one plan. */
    Shop reset() {
        inTransaction(() -> List.of("account", "plan")
                .forEach(name -> entities.createQuery("from " + name, Object.class)
                        .getResultList()
                        .forEach(entities::remove)));
        inTransaction(() -> {
            Account account = new Account();
            account.add("a");
            account.add("b");
            entities.persist(account);
            entities.persist(new Plan());
        });
        return this;
    }

    Account account() {
        return entities.find(Account.class, 1L);
    }

    Plan plan() {
        return entities.find(Plan.class, 1L);
    }

    void request(Runnable controller) {
        OpenEntityManagerInViewInterceptor openInView = new OpenEntityManagerInViewInterceptor();
        openInView.setEntityManagerFactory(factory);
        ServletWebRequest request = new ServletWebRequest(new MockHttpServletRequest());
        openInView.preHandle(request);
        try {
            controller.run();
        } finally {
            openInView.afterCompletion(request, null);
        }
    }

    void inTransaction(Runnable work) {
        transactions.executeWithoutResult(status -> work.run());
    }

    /** Another request takes the lock, changes the account and commits. */
    void meanwhile(Consumer<Account> change) {
        CompletableFuture.runAsync(() -> service.locked(() -> change.accept(account())))
                .join();
    }

    void stored(Consumer<Account> check) {
        inTransaction(() -> check.accept(account()));
    }

    @Override
    public void close() {
        context.close();
    }
}

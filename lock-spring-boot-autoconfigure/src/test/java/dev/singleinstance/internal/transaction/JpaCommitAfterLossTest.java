package dev.singleinstance.internal.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.singleinstance.LockLostException;
import dev.singleinstance.WithLock;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestApp;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.PersistenceContext;
import jakarta.persistence.PostPersist;
import jakarta.persistence.Transient;
import javax.sql.DataSource;
import org.hibernate.FlushMode;
import org.hibernate.Session;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

/** JPA writes its rows as part of the commit, so a loss can come after every callback of Spring's. */
@Tag("slow")
class JpaCommitAfterLossTest {

    @Entity(name = "invoice")
    static class Invoice {
        @Id
        long id;

        @Transient
        Runnable duringFlush;

        @PostPersist
        void inserted() {
            duringFlush.run();
        }
    }

    @EnableTransactionManagement
    static class Database {

        @Bean
        EmbeddedDatabase dataSource() {
            return new EmbeddedDatabaseBuilder()
                    .setType(EmbeddedDatabaseType.H2)
                    .generateUniqueName(true)
                    .build();
        }

        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource dataSource) {
            HibernateJpaVendorAdapter hibernate = new HibernateJpaVendorAdapter();
            hibernate.setGenerateDdl(true);
            LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
            factory.setDataSource(dataSource);
            factory.setJpaVendorAdapter(hibernate);
            factory.setManagedTypes(PersistenceManagedTypes.of(Invoice.class.getName()));
            return factory;
        }

        @Bean
        JpaTransactionManager transactionManager(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }
    }

    static class Invoices {
        @PersistenceContext
        private EntityManager entities;

        @WithLock(name = "invoices")
        @Transactional
        void add(long id, Runnable duringFlush) {
            Invoice invoice = new Invoice();
            invoice.id = id;
            invoice.duringFlush = duringFlush;
            entities.persist(invoice);
        }

        @WithLock(name = "invoices")
        @Transactional
        void changeWithoutFlushing(long id) {
            entities.unwrap(Session.class).setHibernateFlushMode(FlushMode.MANUAL);
            entities.remove(entities.find(Invoice.class, id));
        }

        @WithLock(name = "invoices")
        @Transactional(readOnly = true)
        void changeWhileReading(long id) {
            entities.remove(entities.find(Invoice.class, id));
        }
    }

    @AutoClose
    private final TestApp app = new TestApp().start(Database.class, Invoices.class, ManualTime.class);

    @Test
    void aLossDuringTheFlushRollsBackAndAReadOnlyOrManualSessionIsNotFlushed() {
        Invoices invoices = app.bean(Invoices.class);
        invoices.add(1, () -> {});
        invoices.changeWhileReading(1);
        invoices.changeWithoutFlushing(1);

        assertThatThrownBy(
                        () -> invoices.add(2, () -> app.bean(ManualTime.class).jump(60_000)))
                .isInstanceOf(LockLostException.class);

        assertThat(new JdbcTemplate(app.bean(DataSource.class)).queryForList("select id from invoice", Long.class))
                .containsExactly(1L);
    }
}

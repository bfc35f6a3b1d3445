package dev.singleinstance.internal.jpa;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.hibernate.CacheMode;
import org.hibernate.FlushMode;
import org.hibernate.Session;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.resource.transaction.spi.TransactionStatus;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * A caller's Hibernate session: that of open-in-view, or of a transaction.
 *
 * <p>It catches up in place, because the plain ways each lose something of the caller's. Clearing it, or giving the method
 * another, detaches the caller's entities. {@code refresh} drops unsaved changes, also in the entities that it cascades to.
 * A flush before that would write stale columns over those of the last holder.
 */
record OpenSession(SessionImplementor session) {

    /** How many entities or collections one query reads. */
    static final int BATCH = 256;

    /** One for each entity manager factory that is in use. */
    static List<OpenSession> onThisThread() {
        List<OpenSession> sessions = new ArrayList<>();
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            if (resource instanceof EntityManagerHolder holder
                    && holder.getEntityManager().isOpen()
                    && holder.getEntityManager().getDelegate() instanceof SessionImplementor session) {
                sessions.add(new OpenSession(session));
            }
        }
        return sessions;
    }

    boolean isInTransaction() {
        return session.isTransactionInProgress();
    }

    boolean flushesOnlyByHand() {
        return session.getHibernateFlushMode() == FlushMode.MANUAL;
    }

    void catchUp() {
        // An entity listener may take a lock in the middle of a flush, when the session must not change.
        if (session.getPersistenceContextInternal().isFlushing()) {
            return;
        }
        List<LoadedEntity> entities = LoadedEntity.allIn(session);
        if (entities.isEmpty() || willRollBack()) {
            return;
        }
        // On the session's own connection: requests that wait for the lock may hold all the others.
        session.doWork(connection -> inTransaction(connection, () -> catchUp(entities, connection)));
    }

    /** Then nothing stale can be committed, and after an error the database may refuse any query. */
    private boolean willRollBack() {
        return session.getTransactionCoordinator().getTransactionDriverControl().getStatus()
                == TransactionStatus.MARKED_ROLLBACK;
    }

    private void catchUp(List<LoadedEntity> entities, Connection connection) {
        List<LoadedCollection> collections = LoadedCollection.allIn(session);
        List<LoadedEntity> deleted;
        try (Session reader =
                session.sessionWithOptions().connection(connection).openSession()) {
            reader.setHibernateFlushMode(FlushMode.MANUAL);
            reader.setCacheMode(CacheMode.IGNORE);
            reader.setFetchBatchSize(BATCH);
            deleted = LoadedEntity.catchUp(entities, reader.unwrap(SessionImplementor.class));
        }
        LoadedCollection.catchUp(collections, session);
        deleted.forEach(LoadedEntity::forget);
    }

    /** PostgreSQL reads large objects only in a transaction. One of Hibernate's own would flush the session. */
    private void inTransaction(Connection connection, Runnable reads) throws SQLException {
        if (connection.getAutoCommit()) {
            connection.setAutoCommit(false);
            try {
                reads.run();
            } finally {
                connection.setAutoCommit(true);
            }
            return;
        }
        if (!isInTransaction() && !TransactionSynchronizationManager.isActualTransactionActive()) {
            // In a pool without auto-commit, the caller's reads have begun one, which may see an old snapshot.
            connection.commit();
        }
        reads.run();
    }

    void clear() {
        session.clear();
    }
}

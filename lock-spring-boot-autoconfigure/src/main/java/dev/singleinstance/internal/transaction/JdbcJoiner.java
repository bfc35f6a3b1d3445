package dev.singleinstance.internal.transaction;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import dev.singleinstance.internal.sql.Dialect;
import dev.singleinstance.internal.store.LockedKeys;
import dev.singleinstance.internal.store.jdbc.JdbcStore;
import java.lang.reflect.Method;
import java.sql.SQLException;
import java.util.Optional;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.JdbcTransactionObjectSupport;
import org.springframework.jdbc.support.SQLExceptionSubclassTranslator;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ReflectionUtils;

/** Joins a transaction that is on the SQL store's own data source. Loaded only for that store. */
public final class JdbcJoiner implements ScheduleWriter.Joiner {

    /** A holder that lacks this flag may only be keeping a connection in auto-commit, for another manager's transaction. */
    private static final Method IS_IN_TRANSACTION =
            requireNonNull(ReflectionUtils.findMethod(ConnectionHolder.class, "isTransactionActive"));

    private final JdbcStore store;
    private final Supplier<DataSource> dataSource;

    public JdbcJoiner(JdbcStore store, Supplier<DataSource> dataSource) {
        this.store = store;
        this.dataSource = dataSource;
        ReflectionUtils.makeAccessible(IS_IN_TRANSACTION);
    }

    @Override
    public Optional<LockedKeys> join(@Nullable TransactionExecution transaction) {
        DataSource own = targetOf(dataSource.get());
        for (var bound : TransactionSynchronizationManager.getResourceMap().entrySet()) {
            if (bound.getKey() instanceof DataSource source
                    && targetOf(source).equals(own)
                    && bound.getValue() instanceof ConnectionHolder holder
                    && isOf(transaction, holder)) {
                try {
                    return store.keysIn(holder.getConnection(), JdbcJoiner::translate);
                } catch (SQLException e) {
                    throw translate(e);
                }
            }
        }
        return Optional.empty();
    }

    private static boolean isOf(@Nullable TransactionExecution transaction, ConnectionHolder holder) {
        return transaction instanceof DefaultTransactionStatus status
                ? status.getTransaction() instanceof JdbcTransactionObjectSupport own
                        && own.hasConnectionHolder()
                        && own.getConnectionHolder().equals(holder)
                : Boolean.TRUE.equals(ReflectionUtils.invokeMethod(IS_IN_TRANSACTION, holder));
    }

    private static DataSource targetOf(DataSource source) {
        Object target = source instanceof DelegatingDataSource wrapper
                ? wrapper.getTargetDataSource()
                : AopProxyUtils.getSingletonTarget(source);
        return target instanceof DataSource inner ? targetOf(inner) : source;
    }

    private static RuntimeException translate(SQLException failure) {
        String task = "Could not store a schedule in the transaction";
        return Dialect.isContention(failure)
                ? new CannotAcquireLockException(task + ": " + failure.getMessage(), failure)
                : requireNonNullElseGet(
                        new SQLExceptionSubclassTranslator().translate(task, null, failure),
                        () -> new UncategorizedSQLException(task, null, failure));
    }
}

package dev.singleinstance.internal.store.jdbc;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.sql.Tables;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockedKeys;
import dev.singleinstance.internal.store.row.RowLockStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;

/** The store on a SQL database. */
public final class JdbcStore extends RowLockStore {

    private final SqlRows rows;
    private final Database database;

    /** It opens the first connection when it is first used. */
    public JdbcStore(ConnectionSource connections, String keyPrefix, Tables tables, Duration timeout, Timekeeper time) {
        this(new SqlRows(new Database(connections, tables, time)), keyPrefix, timeout, time);
    }

    private JdbcStore(SqlRows rows, String keyPrefix, Duration timeout, Timekeeper time) {
        super(rows, rows::bulk, false, keyPrefix, timeout, time);
        this.rows = rows;
        this.database = rows.database;
    }

    /** Empty if the connection would find other tables than the store's, as a tenant's may. */
    public Optional<LockedKeys> keysIn(Connection connection, Function<SQLException, RuntimeException> failures)
            throws SQLException {
        Database.Reached home = database.reached().orElseGet(this::reach);
        return database.tables.namesASchema() || Database.placeOf(connection).equals(home.place())
                ? Optional.of(new KeysInTransaction(
                        connection, home.dialect(), rows.forUpdate(), database.tables, ids, failures))
                : Optional.empty();
    }

    /** SQL, not a shell command. It deletes the job's keys and shards too. */
    @Override
    public Optional<String> commandToDelete(String job) {
        return database.reached().map(home -> {
            Function<String, String> literal = id -> home.dialect().literal(Columns.id(id));
            return database.tables
                    .in("DELETE FROM single_instance_record WHERE id = %1$s OR list_id IN (%2$s, %3$s);"
                            + " DELETE FROM single_instance_history WHERE record_id = %1$s;")
                    .formatted(
                            literal.apply(ids.of(job)),
                            literal.apply(ids.listOf(job, JobId.Kind.KEY)),
                            literal.apply(ids.listOf(job, JobId.Kind.SHARD)));
        });
    }

    private Database.Reached reach() {
        var unused = Futures.await(recordNames(0).exceptionally(failure -> {
            throw new LockStoreException(
                    "Could not reach the lock store's tables: "
                            + Futures.cause(failure).getMessage(),
                    failure);
        }));
        return database.reached().orElseThrow();
    }
}

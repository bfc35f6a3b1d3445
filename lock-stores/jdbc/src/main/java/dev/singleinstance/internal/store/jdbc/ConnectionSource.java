package dev.singleinstance.internal.store.jdbc;

import java.sql.Connection;
import java.sql.SQLException;

/** Where the SQL store gets its connections. */
public interface ConnectionSource {

    Connection open() throws SQLException;

    /** Whether they come out of a pool that the application needs too. */
    default boolean isShared() {
        return false;
    }
}

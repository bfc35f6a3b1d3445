package dev.singleinstance.internal.store.jdbc;

import java.sql.Connection;
import java.sql.SQLException;

/** The connections for one kind of traffic. */
interface Connections {

    interface Work<T> {
        T on(Connection connection) throws SQLException;
    }

    /** Lends a connection. One that has {@linkplain SqlErrors#spoilsConnection spoilt} is not lent again. */
    <T> T with(Work<T> work) throws SQLException;

    /** The next call connects again. */
    default void disconnect() {}

    /** Holds none between two calls. */
    record PerCall(ConnectionSource source) implements Connections {
        @Override
        public <T> T with(Work<T> work) throws SQLException {
            try (Connection connection = source.open()) {
                return work.on(connection);
            }
        }
    }
}

package dev.singleinstance.internal.sql;

import static java.util.Objects.requireNonNull;

import dev.singleinstance.internal.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;

/** The script in the jar that creates the tables of one feature. */
public record Ddl(String feature, Dialect dialect, Tables tables) {

    public static final int TIMEOUT_SECONDS = 30;

    private static final int ATTEMPTS = 3;

    /** Tells a user how to run it, in a sentence without its full stop. */
    public String advice() {
        return "Create it with the DDL in classpath:" + path()
                + (tables.prefix().equals(Tables.DEFAULT_PREFIX)
                        ? ""
                        : " (with your lock.jdbc.table-prefix in place of " + Tables.DEFAULT_PREFIX + ")");
    }

    /** Commits by itself. On PostgreSQL the batch is one transaction, so that no table lacks its indexes. */
    public void run(Connection connection) throws SQLException {
        boolean autoCommit = connection.getAutoCommit();
        connection.setAutoCommit(true);
        try {
            run(connection, 1);
        } finally {
            connection.setAutoCommit(autoCommit);
        }
    }

    private void run(Connection connection, int attempt) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            // On H2 a statement's time-out would stay with the application's connection.
            if (dialect != Dialect.H2) {
                statement.setQueryTimeout(TIMEOUT_SECONDS);
            }
            for (String sql : statements()) {
                statement.addBatch(sql);
            }
            statement.executeBatch();
        } catch (SQLException e) {
            if (attempt == ATTEMPTS) {
                throw e.getNextException() == null ? e : e.getNextException();
            }
            // IF NOT EXISTS still fails when another instance creates the table at the same time.
            run(connection, attempt + 1);
        }
    }

    private String path() {
        return "dev/singleinstance/jdbc/" + feature + "-" + Text.word(dialect) + ".sql";
    }

    /** Without comments, which a SQL firewall refuses. */
    private List<String> statements() {
        try (InputStream script = requireNonNull(Ddl.class.getResourceAsStream("/" + path()))) {
            String text = new String(script.readAllBytes(), StandardCharsets.UTF_8).replaceAll("(?m)^--.*", "");
            return Stream.of(tables.in(text).split(";", -1))
                    .filter(sql -> !sql.isBlank())
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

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
public record Ddl(String feature, Dialect dialect) {

    public static final int TIMEOUT_SECONDS = 30;
    private static final int ATTEMPTS = 3;

    /** Its place on the class path. */
    public String path() {
        return "dev/singleinstance/jdbc/" + feature + "-" + Text.word(dialect) + ".sql";
    }

    /** Commits by itself. On PostgreSQL it is one call, so that no table lacks its indexes and a frozen client locks none. */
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
                statement.execute(sql);
            }
        } catch (SQLException e) {
            if (attempt == ATTEMPTS) {
                throw e;
            }
            // IF NOT EXISTS still fails when another instance creates the table at the same time.
            run(connection, attempt + 1);
        }
    }

    private List<String> statements() {
        try (InputStream script = requireNonNull(Ddl.class.getResourceAsStream("/" + path()))) {
            String text = new String(script.readAllBytes(), StandardCharsets.UTF_8);
            return dialect == Dialect.POSTGRESQL
                    ? List.of(text)
                    : Stream.of(text.split(";", -1))
                            .filter(sql -> !sql.isBlank())
                            .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

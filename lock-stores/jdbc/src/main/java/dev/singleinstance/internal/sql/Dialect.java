package dev.singleinstance.internal.sql;

import java.sql.SQLException;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Set;

/** What differs between the databases, apart from their DDL. */
public enum Dialect {
    POSTGRESQL("CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)", " ON CONFLICT DO NOTHING"),
    // UNIX_TIMESTAMP has whole seconds only, or else goes through the session's time zone.
    MYSQL("TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6))", ""),
    H2("CAST(EXTRACT(EPOCH FROM CURRENT_TIMESTAMP) * 1000000 AS BIGINT)", "");

    public static final String SUPPORTED = "PostgreSQL, MySQL, MariaDB and H2";

    /** A wait for a lock that timed out in MySQL or H2, H2's concurrent update, and MariaDB's. */
    private static final Set<Integer> CONTENTION_CODES = Set.of(1205, 50200, 90131, 1020);

    /** The database's time, in microseconds since the epoch. */
    public final String now;

    /** Ends an INSERT, where a duplicate key would otherwise abort the whole transaction. */
    public final String unlessPresent;

    Dialect(String now, String unlessPresent) {
        this.now = now;
        this.unlessPresent = unlessPresent;
    }

    public static Optional<Dialect> of(String product) {
        return Optional.ofNullable(
                switch (product) {
                    case "PostgreSQL" -> POSTGRESQL;
                    case "MySQL", "MariaDB" -> MYSQL;
                    case "H2" -> H2;
                    default -> null;
                });
    }

    /** Whether a statement failed only because of a rival, so that a new transaction can try again. */
    public static boolean isContention(SQLException failure) {
        return String.valueOf(failure.getSQLState()).startsWith("40")
                || CONTENTION_CODES.contains(failure.getErrorCode());
    }

    public static boolean isMissingTable(SQLException failure) {
        return String.valueOf(failure.getSQLState()).matches("42P01|3F000|42S0[234]|90079");
    }

    /** Ends a query. Its parameters are how many rows to skip, and then the most to return. */
    public String page() {
        return switch (this) {
            case POSTGRESQL -> " OFFSET ? LIMIT ?";
            case MYSQL -> " LIMIT ?, ?";
            case H2 -> " OFFSET ? ROWS FETCH FIRST ? ROWS ONLY";
        };
    }

    /** Bytes as they are written in a statement. */
    public String literal(byte[] bytes) {
        return (this == POSTGRESQL ? "'\\x" : "X'") + HexFormat.of().formatHex(bytes) + "'";
    }
}

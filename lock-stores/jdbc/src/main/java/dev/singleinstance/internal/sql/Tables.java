package dev.singleinstance.internal.sql;

import static dev.singleinstance.internal.Text.quote;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.regex.Pattern;

/**
 * The names of the starter's tables, and where a missing one is created.
 *
 * @param prefix a plain identifier, perhaps after a schema and a dot
 */
public record Tables(String prefix, SchemaMode mode) {

    /** The prefix in the DDL files and in the statements. */
    public static final String DEFAULT_PREFIX = "single_instance_";

    /** An index's name has no schema. */
    private static final Pattern INDEX = Pattern.compile("(INDEX (?:IF NOT EXISTS )?)" + DEFAULT_PREFIX);

    public Tables(SchemaMode mode) {
        this(DEFAULT_PREFIX, mode);
    }

    /** Puts this prefix in the place of the default one. */
    public String in(String sql) {
        String marked = INDEX.matcher(sql).replaceAll("$1{index}");
        return marked.replace(DEFAULT_PREFIX, prefix).replace("{index}", prefix.substring(prefix.indexOf('.') + 1));
    }

    public boolean namesASchema() {
        return prefix.contains(".");
    }

    /** Where the connection looks for the tables, for a message. */
    public String schemaOf(Connection connection) throws SQLException {
        String schema = namesASchema() ? prefix.substring(0, prefix.indexOf('.')) : connection.getSchema();
        String catalog = connection.getCatalog();
        if (schema == null) {
            return catalog == null || catalog.isEmpty()
                    ? "no database, since the connection names none"
                    : "the database " + quote(catalog);
        }
        return "the schema " + quote(schema);
    }
}

package dev.singleinstance.internal.sql;

/** The values of {@code lock.jdbc.initialize-schema}: where a missing table is created. */
public enum SchemaMode {
    EMBEDDED,
    ALWAYS,
    NEVER;

    /** As in Boot, only a database in memory is embedded. */
    public boolean createsIn(String url) {
        return this == ALWAYS || (this == EMBEDDED && url.contains(":h2:mem"));
    }
}

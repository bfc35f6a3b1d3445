package dev.singleinstance.internal.store.jdbc;

import dev.singleinstance.internal.store.row.RowIds;
import dev.singleinstance.spi.RowStore.DueRow;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HexFormat;

/** How values are written in columns. Part of the stored format. */
final class Columns {

    private Columns() {}

    static byte[] id(String hex) {
        return HexFormat.of().parseHex(hex);
    }

    static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    static String text(byte[] bytes) {
        return new String(bytes, StandardCharsets.UTF_8);
    }

    static long flag(boolean set) {
        return set ? 1 : 0;
    }

    /** A record's version is taken from its text, so that a wave need not send the old text to compare it. */
    static long versionOf(String text) {
        return ByteBuffer.wrap(RowIds.sha256(text)).getLong();
    }

    /** From the columns id, name, content and due. */
    static DueRow dueRow(ResultSet row) throws SQLException {
        return new DueRow(
                HexFormat.of().formatHex(row.getBytes(1)),
                text(row.getBytes(2)),
                text(row.getBytes(3)),
                row.getLong(4));
    }
}

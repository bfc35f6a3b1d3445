package dev.singleinstance.internal.store.jdbc;

import dev.singleinstance.internal.sql.Dialect;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Reads rows by their ids, many in one statement, together with the database's time. */
final class RowRead implements StatementRunner.Kind<byte[], RowRead.Answer> {

    /** @param time the row's own: a lock's expiry, or a record's due time */
    record Row(long version, String content, long time) {}

    /** @param now in microseconds since the epoch, and no earlier than the call */
    record Answer(Optional<Row> row, long now) {}

    private final String table;
    private final String select;

    RowRead(String table, String content, String time) {
        this.table = table;
        this.select = "SELECT " + Session.NOW + ", id, version, " + content + ", " + time
                + " FROM (SELECT 1 AS one) always LEFT JOIN " + table + " ON id IN ";
    }

    @Override
    public boolean isOnLocks() {
        return table.equals(LockRows.TABLE);
    }

    @Override
    public int capacity(Dialect dialect) {
        return 256;
    }

    @Override
    public List<Answer> run(Session session, List<byte[]> ids) throws SQLException {
        // Filled up to a power of two, so that there are few statements to prepare.
        int size = Integer.highestOneBit(ids.size() * 2 - 1);
        Map<ByteBuffer, Row> rows = new HashMap<>();
        long now = session.query(
                        Session.Hint.BY_INDEX,
                        select + "(?" + ", ?".repeat(size - 1) + ")",
                        row -> {
                            byte[] id = row.getBytes(2);
                            if (id != null) {
                                rows.put(
                                        ByteBuffer.wrap(id),
                                        new Row(row.getLong(3), ColumnEncoding.text(row.getBytes(4)), row.getLong(5)));
                            }
                            return row.getLong(1);
                        },
                        IntStream.range(0, size)
                                .mapToObj(i -> ids.get(i % ids.size()))
                                .toArray())
                .get(0);
        return ids.stream()
                .map(id -> new Answer(Optional.ofNullable(rows.get(ByteBuffer.wrap(id))), now))
                .toList();
    }
}

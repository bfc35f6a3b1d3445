package dev.singleinstance.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class PrivatePoolTest {

    @Test
    void isReplacedAfterACallHasRunOutOfMemory() throws SQLException {
        List<Connection> opened = new CopyOnWriteArrayList<>();
        PrivatePool pool = new PrivatePool(
                "test",
                1,
                () -> {
                    opened.add(DriverManager.getConnection("jdbc:h2:mem:"));
                    return opened.get(opened.size() - 1);
                },
                Duration.ofSeconds(10));
        try {
            assertThatThrownBy(() -> pool.with(connection -> {
                        throw new OutOfMemoryError();
                    }))
                    .isInstanceOf(OutOfMemoryError.class);

            assertThat(pool.with(Connection::isClosed)).isFalse();

            assertThat(opened).map(Connection::isClosed).containsExactly(true, false);
        } finally {
            pool.disconnect();
        }
    }
}

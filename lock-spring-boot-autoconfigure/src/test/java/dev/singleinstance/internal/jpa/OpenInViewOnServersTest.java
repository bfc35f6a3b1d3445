package dev.singleinstance.internal.jpa;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.testing.SqlServer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What H2 cannot show: PostgreSQL's large objects, and MySQL's snapshot in a pool without auto-commit. */
@Tag("slow")
class OpenInViewOnServersTest {

    @ParameterizedTest
    @CsvSource({"POSTGRESQL,true", "MYSQL,false"})
    void theNextHolderReadsWhatTheLastOneWrote(SqlServer.Kind kind, boolean autoCommit) {
        try (SqlServer server = SqlServer.start(kind);
                Shop shop = new Shop(server.newDatabase(), SqlServer.USER, autoCommit).reset()) {
            shop.request(() -> {
                shop.inTransaction(shop::account);
                shop.plan();
                shop.meanwhile(other -> other.balance++);

                shop.service.locked(() -> shop.account().balance++);
            });

            shop.stored(account -> assertThat(account.balance).isEqualTo(1002));
        }
    }
}

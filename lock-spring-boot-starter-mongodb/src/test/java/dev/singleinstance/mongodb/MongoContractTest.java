package dev.singleinstance.mongodb;

import dev.singleinstance.contract.RowStoreContract;
import dev.singleinstance.spi.RowStore;
import dev.singleinstance.testing.MongoServers;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;

class MongoContractTest {

    abstract static class OnMongo extends RowStoreContract {

        @AutoClose
        private final MongoServers servers;

        OnMongo(int size) throws IOException {
            servers = new MongoServers(size);
        }

        @Override
        protected RowStore newStore() {
            return new MongoRows(servers.database("test"));
        }
    }

    @Nested
    class SingleServer extends OnMongo {
        SingleServer() throws IOException {
            super(1);
        }
    }

    @Nested
    class ReplicaSet extends OnMongo {
        ReplicaSet() throws IOException {
            super(3);
        }
    }
}

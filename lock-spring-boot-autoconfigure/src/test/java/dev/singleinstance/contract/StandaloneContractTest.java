package dev.singleinstance.contract;

import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import java.util.function.Supplier;
import org.junit.jupiter.api.Nested;

/** The contract on a single server of each build. */
class StandaloneContractTest {

    abstract static class On extends StoreContract {

        private final ServerBuild build;

        On(ServerBuild build) {
            this.build = build;
        }

        @Override
        Supplier<Core> startStore() {
            RedisServer server = untilTheEnd(RedisServer.start(build));
            Cores cores = untilTheEnd(new Cores());
            return () -> cores.at(server.port());
        }
    }

    @Nested
    class Redis62 extends On {
        Redis62() {
            super(ServerBuild.REDIS_6_2);
        }
    }

    @Nested
    class Redis70 extends On {
        Redis70() {
            super(ServerBuild.REDIS_7_0);
        }
    }

    @Nested
    class Redis88 extends On {
        Redis88() {
            super(ServerBuild.REDIS_8_8);
        }
    }

    @Nested
    class Valkey9 extends On {
        Valkey9() {
            super(ServerBuild.VALKEY_9);
        }
    }
}

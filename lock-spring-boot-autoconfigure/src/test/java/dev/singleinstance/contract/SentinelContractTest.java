package dev.singleinstance.contract;

import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.RedisSentinel;
import java.util.function.Supplier;

class SentinelContractTest extends StoreContract {

    @Override
    Supplier<Core> startStore() throws Exception {
        RedisSentinel servers = untilTheEnd(new RedisSentinel());
        Cores cores = untilTheEnd(new Cores());
        return () -> cores.with(servers.properties());
    }
}

package dev.singleinstance.contract;

import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.TlsRedis;
import java.util.function.Supplier;

class TlsContractTest extends StoreContract {

    @Override
    Supplier<Core> startStore() throws Exception {
        TlsRedis server = untilTheEnd(new TlsRedis());
        Cores cores = untilTheEnd(new Cores());
        return () -> cores.with(server.properties());
    }
}

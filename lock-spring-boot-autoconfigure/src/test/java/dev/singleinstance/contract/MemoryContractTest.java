package dev.singleinstance.contract;

import dev.singleinstance.internal.SystemTimekeeper;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import java.util.function.Supplier;

class MemoryContractTest extends StoreContract {

    @Override
    Supplier<Core> startStore() {
        SystemTimekeeper time = untilTheEnd(new SystemTimekeeper());
        MemoryStore store = new MemoryStore(time);
        return () -> untilTheEnd(Core.on(store, time, "memory"));
    }
}

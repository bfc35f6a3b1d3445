package dev.singleinstance.autoconfigure;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.steps.MarkerScope;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.memory.MemoryStore;
import org.springframework.context.annotation.Bean;

/** The beans of {@link AutoConfigureLocks}. The configured store backs off for this one. No component scan finds it. */
final class MemoryStoreConfiguration {

    @Bean
    LockStore singleInstanceTestLockStore(Timekeeper time) {
        return new MemoryStore(time);
    }

    @Bean
    MarkerScope singleInstanceTestMarkerScope() {
        return new MarkerScope();
    }
}

package dev.singleinstance.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.spi.RowStore;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

/** A store that is a bean of the application's. */
class OwnRowStoreTest {

    private final RowStore rows = (RowStore) Proxy.newProxyInstance(
            getClass().getClassLoader(), new Class<?>[] {RowStore.class}, (proxy, method, arguments) -> {
                if (method.isDefault()) {
                    return InvocationHandler.invokeDefault(proxy, method, arguments);
                }
                if (method.getName().equals("prepare")) {
                    return null;
                }
                if (method.getDeclaringClass() == Object.class) {
                    return method.invoke(this, arguments);
                }
                throw new IllegalStateException(
                        "failed",
                        new IOException("the ledger is away, with " + Claim.TOKEN_PREFIX + UUID.randomUUID()));
            });

    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(LockAutoConfiguration.class))
            .withBean("ledgerRowStore", RowStore.class, () -> rows);

    @Test
    void itIsTheDefaultAndItsFailuresShowNoToken() {
        application
                .withClassLoader(new FilteredClassLoader("org.springframework.data.redis"))
                .run(OwnRowStoreTest::assertUsed);
    }

    @Test
    void besideSpringDataRedisItMustBeNamed() {
        application.run(context ->
                assertThat(context).getFailure().rootCause().hasMessageContaining("Set lock.store to ledger or redis"));
        application.withPropertyValues("lock.store= Ledger").run(OwnRowStoreTest::assertUsed);
        application
                .withPropertyValues("lock.store=mongodb")
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContaining("lock-spring-boot-starter-mongodb"));
    }

    private static void assertUsed(ApplicationContext context) {
        assertThatThrownBy(() -> context.getBean(LockManager.class).tryAcquire(LockRequest.exclusive("stock")))
                .isInstanceOf(LockStoreException.class)
                .hasMessageContaining("the ledger is away, with <token>");
    }
}

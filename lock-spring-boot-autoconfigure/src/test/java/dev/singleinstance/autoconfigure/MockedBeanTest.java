package dev.singleinstance.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.WithLock;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.TestPropertySource;
import org.springframework.test.context.bean.override.convention.TestBean;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

/** A user's test may put a stand-in, which has no proxy, in the place of a guarded bean. */
@SpringJUnitConfig
@DirtiesContext
@TestPropertySource(properties = "lock.store=memory")
class MockedBeanTest {

    static class Orders {
        @WithLock(name = "order")
        String charge() {
            return "real";
        }
    }

    @Configuration(proxyBeanMethods = false)
    @Import(Orders.class)
    @ImportAutoConfiguration({AopAutoConfiguration.class, LockAutoConfiguration.class, JobAutoConfiguration.class})
    static class Application {}

    @TestBean(methodName = "standIn", enforceOverride = true)
    Orders orders;

    static Orders standIn() {
        return new StandIn();
    }

    static class StandIn extends Orders {
        @Override
        String charge() {
            return "stand-in";
        }
    }

    @Test
    void theContextStarts(@Autowired Orders injected) {
        assertThat(injected.charge()).isEqualTo("stand-in");
    }
}

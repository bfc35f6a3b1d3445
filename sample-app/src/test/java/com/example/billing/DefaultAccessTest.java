package com.example.billing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.Lease;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(TwoInstances.Shared.class)
class DefaultAccessTest {

    @Test
    void endpointsThatAreMerelyExposedRefuseWrites(TwoInstances app) throws Exception {
        try (Instance plain = Instance.start(
                        app.redis(),
                        "plain",
                        // Leaves out application.yml, which grants the access.
                        "--spring.config.name=none",
                        "--spring.application.name=billing",
                        "--server.address=127.0.0.1",
                        "--management.endpoints.web.exposure.include=singleinstance,locks");
                Lease lease = app.bean(0, LockManager.class)
                        .tryAcquire(LockRequest.exclusive("vault"))
                        .orElseThrow()) {
            String digest =
                    plain.get("locks/vault").body().at("/holders/0/digest").asString();
            Map<String, String> release = Map.of("name", lease.name(), "digest", digest);

            assertThat(plain.act("stuck", "pause").status()).isEqualTo(405);
            assertThat(plain.post("locks", release).status()).isEqualTo(405);

            assertThat(plain.job("stuck").get("paused").asBoolean()).isFalse();
            assertThat(app.isLocked("vault")).isTrue();
            assertThat(app.second().post("locks", release).status()).isEqualTo(200);
        }
    }
}

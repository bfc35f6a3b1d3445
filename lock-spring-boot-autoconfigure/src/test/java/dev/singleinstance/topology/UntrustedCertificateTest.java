package dev.singleinstance.topology;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.TlsRedis;
import org.junit.jupiter.api.Test;

class UntrustedCertificateTest {

    @Test
    void aServerThatTheBundleDoesNotTrustGrantsNothing() throws Exception {
        try (TlsRedis server = new TlsRedis();
                TlsRedis another = new TlsRedis();
                Cores cores = new Cores()) {
            Core instance = cores.with(server.propertiesTrusting(another));

            // A cold JVM's first handshake can time out before it reaches the certificate.
            await().untilAsserted(() -> assertThatThrownBy(() -> instance.tryLock("report", 30_000))
                    .isInstanceOf(LockStoreException.class)
                    .hasStackTraceContaining("SSLHandshakeException"));
        }
    }
}

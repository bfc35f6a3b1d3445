package dev.singleinstance.testing;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import org.springframework.util.FileSystemUtils;

/** A server with a TLS port that demands a client certificate. Both sides use one fresh, self-signed certificate. */
public final class TlsRedis implements AutoCloseable {

    private static final String PASSWORD = "throwaway";

    private final Path dir = Files.createTempDirectory("tls-");
    private final Path certificate = dir.resolve("certificate.pem");
    private final Path key = dir.resolve("key.pem");
    private final int port = RedisServer.freePort();
    private final RedisServer server;

    public TlsRedis() throws IOException, GeneralSecurityException {
        generateCertificate();
        // The embedded Redis is built without TLS.
        server = RedisServer.start(
                ServerBuild.REDIS_8_8,
                "--tls-port",
                Integer.toString(port),
                "--tls-cert-file",
                certificate.toString(),
                "--tls-key-file",
                key.toString(),
                "--tls-ca-cert-file",
                certificate.toString());
    }

    /** What an application sets to use this server. */
    public String[] properties() {
        return propertiesTrusting(this);
    }

    /** The same, but the application trusts only the given server's certificate. */
    public String[] propertiesTrusting(TlsRedis trusted) {
        return new String[] {
            "spring.data.redis.host=" + RedisServer.HOST,
            "spring.data.redis.port=" + port,
            "spring.data.redis.ssl.bundle=redis",
            "spring.ssl.bundle.pem.redis.keystore.certificate=" + certificate.toUri(),
            "spring.ssl.bundle.pem.redis.keystore.private-key=" + key.toUri(),
            "spring.ssl.bundle.pem.redis.truststore.certificate=" + trusted.certificate.toUri()
        };
    }

    @Override
    public void close() {
        server.close();
        FileSystemUtils.deleteRecursively(dir.toFile());
    }

    private void generateCertificate() throws IOException, GeneralSecurityException {
        Path file = dir.resolve("store.p12");
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        ChildProcess generation = ChildProcess.start(
                List.of(
                        keytool,
                        "-genkeypair",
                        "-alias",
                        "redis",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=redis",
                        "-ext",
                        "SAN=ip:" + RedisServer.HOST,
                        "-keystore",
                        file.toString(),
                        "-storepass",
                        PASSWORD),
                dir.resolve("keytool.log"));
        await().until(() -> !generation.isAlive());
        KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
        writePem(certificate, "CERTIFICATE", store.getCertificate("redis").getEncoded());
        writePem(
                key,
                "PRIVATE KEY",
                store.getKey("redis", PASSWORD.toCharArray()).getEncoded());
    }

    private static void writePem(Path file, String label, byte[] content) throws IOException {
        String body = Base64.getMimeEncoder().encodeToString(content);
        Files.write(file, List.of("-----BEGIN " + label + "-----", body, "-----END " + label + "-----"));
    }
}

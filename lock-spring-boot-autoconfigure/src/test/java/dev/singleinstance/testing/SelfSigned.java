package dev.singleinstance.testing;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import org.springframework.util.FileSystemUtils;

/** A fresh certificate for the loopback address, which both sides of a connection can use. */
public final class SelfSigned implements AutoCloseable {

    private static final String PASSWORD = "throwaway";

    private final Path dir = Files.createTempDirectory("tls-");

    public SelfSigned() throws IOException, java.security.GeneralSecurityException {
        Path file = dir.resolve("store.p12");
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        ChildProcess generation = ChildProcess.start(
                List.of(
                        keytool,
                        "-genkeypair",
                        "-alias",
                        "test",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=test",
                        "-ext",
                        "SAN=ip:" + RedisServer.HOST,
                        "-keystore",
                        file.toString(),
                        "-storepass",
                        PASSWORD),
                dir.resolve("keytool.log"));
        await().until(() -> !generation.isAlive());
        KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
        writePem(certificate(), "CERTIFICATE", store.getCertificate("test").getEncoded());
        writePem(
                key(),
                "PRIVATE KEY",
                store.getKey("test", PASSWORD.toCharArray()).getEncoded());
    }

    public Path certificate() {
        return dir.resolve("certificate.pem");
    }

    public Path key() {
        return dir.resolve("key.pem");
    }

    /** Defines the SSL bundle {@code test}, which shows this certificate and trusts the given one. */
    public List<String> bundleTrusting(SelfSigned trusted) {
        return List.of(
                "spring.ssl.bundle.pem.test.keystore.certificate="
                        + certificate().toUri(),
                "spring.ssl.bundle.pem.test.keystore.private-key=" + key().toUri(),
                "spring.ssl.bundle.pem.test.truststore.certificate="
                        + trusted.certificate().toUri());
    }

    @Override
    public void close() {
        FileSystemUtils.deleteRecursively(dir.toFile());
    }

    private static void writePem(Path file, String label, byte[] content) throws IOException {
        String body = Base64.getMimeEncoder().encodeToString(content);
        Files.write(file, List.of("-----BEGIN " + label + "-----", body, "-----END " + label + "-----"));
    }
}

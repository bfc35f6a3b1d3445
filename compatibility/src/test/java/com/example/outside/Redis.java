package com.example.outside;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;

/** A real server on a loopback port of its own. */
record Redis(Process process, int port) implements AutoCloseable {

    static Redis start(Path dir) throws IOException {
        int port = freePort();
        Path log = dir.resolve("redis.log");
        Process process = new ProcessBuilder(
                        Platform.given("redis.server"),
                        "--bind",
                        "127.0.0.1",
                        "--port",
                        Integer.toString(port),
                        "--save",
                        "")
                .directory(dir.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        // An open port could be somebody else's; the log is this server's.
        await().untilAsserted(() -> assertThat(Files.readString(log)).contains("Ready to accept connections"));
        return new Redis(process, port);
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}

package dev.singleinstance.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** Loopback ports for the servers of tests. */
public final class Ports {

    private static final AtomicInteger nextPort =
            new AtomicInteger(ThreadLocalRandom.current().nextInt(10_000));

    private Ports() {}

    /** Never the same twice, and below the ephemeral range, where an outgoing connection could take it before a start. */
    public static int free() throws IOException {
        for (int attempt = 1; ; attempt++) {
            int candidate = 12_000 + nextPort.getAndIncrement() % 10_000;
            try (ServerSocket socket = new ServerSocket(candidate, 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (IOException e) {
                if (attempt == 100) {
                    throw e;
                }
            }
        }
    }
}

package dev.singleinstance.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.api.sync.RedisCommands;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** What {@code MONITOR} reports. It reads a plain socket, because Lettuce has no such command. */
public final class RedisMonitor implements AutoCloseable {

    private static final String MARKER = "monitor-marker-";

    private final RedisCommands<String, String> admin;
    private final Socket socket;
    private final BufferedReader replies;
    private final List<String> lines = new ArrayList<>();

    RedisMonitor(int port, RedisCommands<String, String> admin) throws IOException {
        this.admin = admin;
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout(30_000);
        replies = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
        socket.getOutputStream().write("MONITOR\r\n".getBytes(UTF_8));
        String reply = nextReply();
        if (!reply.equals("+OK")) {
            socket.close();
            throw new IllegalStateException("MONITOR was refused: " + reply);
        }
    }

    /** Every command that the server ran before this call, as in {@code 1.5 [0 127.0.0.1:50000] "GET" "key"}. */
    public synchronized List<String> lines() {
        // Reading up to a command of our own proves that no earlier line is still on its way.
        String marker = admin.echo(MARKER + UUID.randomUUID());
        try {
            for (String line = nextReply(); !line.contains(marker); line = nextReply()) {
                if (!line.contains(MARKER)) {
                    lines.add(line.substring(1));
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return List.copyOf(lines);
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String nextReply() throws IOException {
        String reply = replies.readLine();
        if (reply == null) {
            throw new EOFException("The server closed the MONITOR connection");
        }
        return reply;
    }
}

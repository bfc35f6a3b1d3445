package dev.singleinstance.testing;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.FileSystemUtils;

/** A real server on a loopback port of its own. It saves nothing unless its arguments ask for that. */
public final class RedisServer implements AutoCloseable {

    public static final String HOST = "127.0.0.1";

    private static final RedisClient client = adminClient();

    private final List<String> command = new ArrayList<>();
    private final int port;
    private final Path dir;
    private ChildProcess process;
    private @Nullable StatefulRedisConnection<String, String> admin;

    private RedisServer(Path binary, List<String> extraArgs) throws IOException {
        port = Ports.free();
        dir = Files.createTempDirectory("redis-");
        command.addAll(List.of(binary.toString(), "--bind", HOST, "--port", Integer.toString(port)));
        command.addAll(List.of("--dir", dir.toString(), "--save", ""));
        command.addAll(extraArgs);
        try {
            process = launch();
        } catch (RuntimeException e) {
            FileSystemUtils.deleteRecursively(dir);
            throw e;
        }
    }

    /** Returns once the server accepts connections. Each extra argument is one word of its command line. */
    public static RedisServer start(ServerBuild build, String... extraArgs) {
        try {
            return new RedisServer(build.binary(), List.of(extraArgs));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public int port() {
        return port;
    }

    /** A connection as the default user. It does not reconnect, so ask again after a restart. */
    public synchronized RedisCommands<String, String> commands() {
        if (admin == null || !admin.isOpen()) {
            disconnect();
            admin = client.connect(RedisURI.create(HOST, port));
        }
        return admin.sync();
    }

    /** Records the commands that the server runs from now on. */
    public RedisMonitor monitor() {
        try {
            return new RedisMonitor(port, commands());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Sends SIGKILL, and returns once the server is gone. */
    public synchronized void kill() {
        disconnect();
        process.kill();
    }

    /** Kills the server if it still runs, and starts it on the same port and folder. */
    public synchronized void restart() {
        kill();
        process = launch();
    }

    public void freeze() {
        process.freeze();
    }

    public void thaw() {
        process.thaw();
    }

    @Override
    public void close() {
        kill();
        FileSystemUtils.deleteRecursively(dir.toFile());
    }

    private ChildProcess launch() {
        ChildProcess started = ChildProcess.start(command, dir.resolve("server.log"));
        // An open port could be somebody else's; the log is this server's.
        started.awaitOutput("Ready to accept connections");
        return started;
    }

    private void disconnect() {
        if (admin != null) {
            admin.close();
            admin = null;
        }
    }

    private static RedisClient adminClient() {
        RedisClient created = RedisClient.create();
        created.setOptions(ClientOptions.builder().autoReconnect(false).build());
        return created;
    }
}

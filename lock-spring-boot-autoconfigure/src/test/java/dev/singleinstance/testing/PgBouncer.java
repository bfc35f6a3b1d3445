package dev.singleinstance.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.springframework.util.FileSystemUtils;

/** A real PgBouncer in transaction mode, whose clients take turns on two connections to each database. */
public final class PgBouncer implements AutoCloseable {

    private static final String SETTINGS = """
            [databases]
            * = host=%1$s port=%2$d user=%3$s
            [pgbouncer]
            listen_addr = %1$s
            listen_port = %4$d
            unix_socket_dir =
            auth_type = any
            pool_mode = transaction
            default_pool_size = 2
            server_round_robin = 1
            ignore_startup_parameters = extra_float_digits
            """;

    private final int port;
    private final Path dir;
    private final ChildProcess process;

    public PgBouncer(SqlServer postgres) throws IOException {
        Path unpacked = ServerBuild.cacheOpenToAll().resolve("pgbouncer/bin/pgbouncer");
        Path binary = Files.isExecutable(unpacked) ? unpacked : ServerBuild.ofTheSystem("pgbouncer", "pgbouncer");
        port = Ports.free();
        dir = Files.createTempDirectory("pgbouncer-");
        Path settings = Files.writeString(
                dir.resolve("pgbouncer.ini"),
                SETTINGS.formatted(RedisServer.HOST, postgres.port(), SqlServer.USER, port));
        List<String> command = new ArrayList<>(SqlServer.withoutRoot(dir));
        command.addAll(List.of(binary.toString(), settings.toString()));
        process = ChildProcess.start(command, dir.resolve("server.log"));
        process.awaitOutput("process up");
    }

    /** Before 1.21, PgBouncer cannot carry a prepared statement from one transaction to the next. */
    public String inFrontOf(String url) {
        return SqlServer.through(url, port) + "&prepareThreshold=0";
    }

    public String log() {
        return process.output();
    }

    @Override
    public void close() {
        process.kill();
        FileSystemUtils.deleteRecursively(dir.toFile());
    }
}

package dev.singleinstance.testing;

import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/** A real database server on a loopback port of its own, with its data in a temporary folder. */
public final class SqlServer implements AutoCloseable {

    public enum Kind {
        /** The system's, which is 15 on Debian 12. */
        POSTGRESQL,
        POSTGRESQL_18,
        MYSQL,
        MARIADB;

        public boolean isPostgres() {
            return this == POSTGRESQL || this == POSTGRESQL_18;
        }
    }

    /** It has every right, and no password. */
    public static final String USER = "root";

    private static final int NOBODY = 65534;

    private final Kind kind;
    private final Path binary;
    private final int port;
    private final Path dir;
    private final String data;
    /** What a command starts with, to run as the owner of the data. */
    private final List<String> asOwner;

    private final AtomicInteger databases = new AtomicInteger();
    private volatile ChildProcess process;

    private SqlServer(Kind kind, SqlServer primary) throws IOException {
        this.kind = kind;
        this.binary = binaryOf(kind);
        this.port = Ports.free();
        this.dir = Files.createTempDirectory("sql-");
        this.data = dir.resolve("data").toString();
        this.asOwner = kind.isPostgres() ? withoutRoot(dir) : List.of();
        try {
            if (primary == null) {
                initialize();
            } else {
                copy(primary);
            }
            launch();
        } catch (IOException | RuntimeException e) {
            FileSystemUtils.deleteRecursively(dir);
            throw e;
        }
    }

    /** Returns once it accepts connections. If it is not installed the test is skipped, or fails when {@code CI=true}. */
    public static SqlServer start(Kind kind) {
        try {
            return new SqlServer(kind, null);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Kind kind() {
        return kind;
    }

    public int port() {
        return port;
    }

    /** Creates an empty database, and returns its JDBC URL, which names the user too. */
    public String newDatabase() {
        String name = "test" + databases.incrementAndGet();
        execute(adminUrl(), "CREATE DATABASE " + name);
        return url(name);
    }

    /** The same database and user on other ports, such as a proxy's. */
    public static String through(String url, int... ports) {
        return url.replaceFirst(
                "//[^/]+",
                IntStream.of(ports)
                        .mapToObj(port -> RedisServer.HOST + ":" + port)
                        .collect(joining(",", "//", "")));
    }

    /** Runs one statement on a connection of its own, and returns the first column of its rows, if it has any. */
    public static List<String> execute(String url, String sql) {
        try (Connection connection = DriverManager.getConnection(url);
                Statement statement = connection.createStatement()) {
            List<String> values = new ArrayList<>();
            if (statement.execute(sql)) {
                for (ResultSet rows = statement.getResultSet(); rows.next(); ) {
                    values.add(rows.getString(1));
                }
            }
            return values;
        } catch (SQLException e) {
            throw new IllegalStateException(sql + " failed", e);
        }
    }

    public void freeze() {
        process.freeze();
    }

    public void thaw() {
        process.thaw();
    }

    /** Ends it with no checkpoint, as a crash does, and returns once it is gone. */
    public void kill() {
        try {
            if (kind.isPostgres() && process.isAlive()) {
                // SIGKILL would leave its children and its shared memory behind.
                process.thaw();
                run(tool("pg_ctl", "stop", "-D", data, "-m", "immediate"));
            }
        } finally {
            process.kill();
        }
    }

    /** Kills it if it still runs, and starts it on the same port and data. */
    public void restart() {
        kill();
        launch();
    }

    /** Starts a PostgreSQL that follows this one. From then on a commit here waits until that has it. */
    public SqlServer newSynchronousStandby() throws IOException {
        SqlServer standby = new SqlServer(kind, this);
        awaitStandby();
        return standby;
    }

    /** Drops its data, and becomes the synchronous standby of that server. */
    public void follow(SqlServer primary) {
        kill();
        FileSystemUtils.deleteRecursively(new File(data));
        copy(primary);
        launch();
        primary.awaitStandby();
    }

    /** Makes a standby the primary. */
    public void promote() {
        run(tool("pg_ctl", "promote", "-D", data));
    }

    /** Returns once a standby is there, and commits wait for it. */
    public void awaitStandby() {
        execute(adminUrl(), "ALTER SYSTEM SET synchronous_standby_names = '*'");
        execute(adminUrl(), "SELECT pg_reload_conf()");
        await().pollInterval(Duration.ofMillis(50))
                .atMost(Duration.ofSeconds(30))
                .until(() -> execute(adminUrl(), "SELECT sync_state FROM pg_stat_replication")
                        .contains("sync"));
    }

    @Override
    public void close() {
        try {
            kill();
        } finally {
            FileSystemUtils.deleteRecursively(dir.toFile());
        }
    }

    private String adminUrl() {
        return url(kind.isPostgres() ? "postgres" : "");
    }

    private String url(String database) {
        String scheme = kind.isPostgres() ? "postgresql" : kind.name().toLowerCase(Locale.ROOT);
        return "jdbc:%s://%s:%d/%s?user=%s".formatted(scheme, RedisServer.HOST, port, database, USER);
    }

    private void initialize() throws IOException {
        if (kind.isPostgres()) {
            run(tool("initdb", "-D", data, "-U", USER, "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"));
        } else {
            Files.createDirectory(Path.of(data));
        }
        if (kind == Kind.MYSQL) {
            run(Stream.concat(mySql().stream(), Stream.of("--initialize-insecure"))
                    .toList());
        }
    }

    private void copy(SqlServer primary) {
        String source = "postgresql://%s@%s:%d".formatted(USER, RedisServer.HOST, primary.port);
        run(tool("pg_basebackup", "-D", data, "-d", source, "-R", "--checkpoint=fast", "--no-sync"));
    }

    private void launch() {
        process = ChildProcess.start(kind.isPostgres() ? postgres() : mySql(), dir.resolve("server.log"));
        process.awaitOutput(kind.isPostgres() ? "ready to accept" : "ready for connections");
    }

    /** By default a standby looks for a primary that has gone only every 5 s. */
    private List<String> postgres() {
        return tool(
                "postgres",
                "-D",
                data,
                "-h",
                RedisServer.HOST,
                "-p",
                "" + port,
                "-k",
                "",
                "--wal-retrieve-retry-interval=100ms");
    }

    private List<String> mySql() {
        List<String> command = new ArrayList<>(List.of(
                binary.toString(),
                "--no-defaults",
                "--user=" + System.getProperty("user.name"),
                "--datadir=" + data,
                "--socket=" + dir.resolve("socket"),
                "--bind-address=" + RedisServer.HOST,
                "--port=" + port,
                "--skip-log-bin",
                "--performance-schema=OFF",
                "--innodb-doublewrite=OFF",
                "--innodb-flush-method=nosync",
                // A commit reaches the page cache before its reply, and that outlives SIGKILL.
                "--innodb-flush-log-at-trx-commit=2"));
        // Without accounts MariaDB needs no system tables, and starts on an empty folder.
        command.addAll(
                kind == Kind.MYSQL
                        ? List.of("--mysqlx=OFF", "--innodb-redo-log-capacity=8M")
                        : List.of("--skip-grant-tables", "--innodb-log-file-size=8M"));
        return command;
    }

    private List<String> tool(String name, String... arguments) {
        List<String> command = new ArrayList<>(asOwner);
        command.add(binary.resolveSibling(name).toString());
        command.addAll(List.of(arguments));
        return command;
    }

    private void run(List<String> command) {
        try {
            Path log = dir.resolve("tool.log");
            Process tool = new ProcessBuilder(command)
                    .directory(dir.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
            if (tool.onExit().join().exitValue() != 0) {
                throw new IllegalStateException(command + " failed:\n" + Files.readString(log));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** For a server that refuses to run as root: gives the folder away if need be, and returns how its commands start. */
    static List<String> withoutRoot(Path dir) throws IOException {
        if (!ServerBuild.isRoot()) {
            return List.of();
        }
        Files.setAttribute(dir, "unix:uid", NOBODY);
        return List.of("setpriv", "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups");
    }

    private static Path binaryOf(Kind kind) throws IOException {
        return switch (kind) {
            case POSTGRESQL -> ServerBuild.ofTheSystem("postgres", "postgresql");
            case MARIADB -> ServerBuild.ofTheSystem("mariadbd", "mariadb-server-core");
            case POSTGRESQL_18 ->
                ServerBuild.installedAt(ServerBuild.cacheOpenToAll().resolve("postgresql-18.6/bin/postgres"));
            case MYSQL -> ServerBuild.installedAt(ServerBuild.cache().resolve("mysql-server-9.6.0/bin/mysqld"));
        };
    }
}

package com.example.upgrade;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.util.FileSystemUtils;

/** The application's database: a real PostgreSQL on a loopback port of its own. */
final class Database implements AutoCloseable {

    private static final int NOBODY = 65534;

    private final Processes processes;
    private final Path data = Files.createTempDirectory("against-release-");
    private final int port = Processes.freePort();
    private final String url = "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=shop";
    private final SingleConnectionDataSource connection = new SingleConnectionDataSource(url, true);
    private final JdbcTemplate jdbc = new JdbcTemplate(connection);
    private final List<String> asOwner = new ArrayList<>();

    Database(Processes processes) throws IOException {
        this.processes = processes;
        // PostgreSQL refuses to run as root.
        if (Files.getAttribute(data, "unix:uid").equals(0)) {
            Files.setAttribute(data, "unix:uid", NOBODY);
            asOwner.addAll(List.of("setpriv", "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups"));
        }
    }

    void start() throws IOException, InterruptedException {
        run("initdb", "-U", "shop", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync");
        processes.start("postgres", command("postgres", "-h", "127.0.0.1", "-p", "" + port, "-k", "", "-F"));
        Fleet.await("PostgreSQL to start")
                .until(() -> processes.output("postgres").contains("ready to accept connections"));
        jdbc.execute("CREATE TABLE billed (job text, tick text, part text, step text, instance text)");
    }

    String url() {
        return url;
    }

    /** What the job's steps have committed: those columns of each row, joined by spaces. */
    List<String> billed(String job, String columns) {
        return jdbc.queryForList("SELECT concat_ws(' ', " + columns + ") FROM billed WHERE job = ?", String.class, job);
    }

    @Override
    public void close() throws IOException, InterruptedException {
        try {
            connection.destroy();
            if (Files.exists(data.resolve("postmaster.pid"))) {
                // SIGKILL would leave its children and its shared memory behind.
                run("pg_ctl", "stop", "-m", "immediate");
            }
        } finally {
            FileSystemUtils.deleteRecursively(data);
        }
    }

    private void run(String tool, String... arguments) throws IOException, InterruptedException {
        Process process = processes.start(tool, command(tool, arguments));
        assertThat(process.waitFor(90, SECONDS) && process.exitValue() == 0)
                .as("%s", processes.output(tool))
                .isTrue();
    }

    private List<String> command(String tool, String... arguments) {
        List<String> command = new ArrayList<>(asOwner);
        command.add(Path.of(Jar.given("postgresql.server")).resolveSibling(tool).toString());
        command.addAll(List.of("-D", data.toString()));
        command.addAll(List.of(arguments));
        return command;
    }
}

package dev.singleinstance.faults;

import static dev.singleinstance.testing.SqlServer.execute;
import static java.util.stream.Collectors.joining;

import dev.singleinstance.testing.SqlServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** A SQL database as the harness's store: one MySQL, or a PostgreSQL primary with a synchronous standby. */
final class SqlDatabase implements Store {

    /** The primary comes first. */
    private final List<SqlServer> servers;

    private final String url;
    private int restarts;

    private SqlDatabase(String options, SqlServer... servers) {
        this.servers = new ArrayList<>(List.of(servers));
        this.url = primary().newDatabase() + options;
    }

    static SqlDatabase mySql() {
        return new SqlDatabase("", SqlServer.start(SqlServer.Kind.MYSQL));
    }

    static SqlDatabase postgres() throws IOException {
        SqlServer primary = SqlServer.start(SqlServer.Kind.POSTGRESQL_18);
        return new SqlDatabase("&targetServerType=primary", primary, primary.newSynchronousStandby());
    }

    @Override
    public List<Integer> ports() {
        return servers.stream().map(SqlServer::port).toList();
    }

    @Override
    public List<String> properties(List<Integer> proxyPorts) {
        return List.of(
                "lock.store=jdbc",
                "lock.jdbc.initialize-schema=always",
                "spring.datasource.url="
                        + SqlServer.through(
                                url, proxyPorts.stream().mapToInt(port -> port).toArray()));
    }

    @Override
    public void freeze() {
        primary().freeze();
    }

    @Override
    public void thaw() {
        primary().thaw();
    }

    @Override
    public void kill() {
        primary().kill();
    }

    /** Every other time the standby takes over, and the old primary becomes its standby. */
    @Override
    public void restart() {
        if (servers.size() == 1) {
            primary().restart();
        } else if (restarts++ % 2 == 0) {
            Collections.reverse(servers);
            primary().promote();
            servers.get(1).follow(primary());
        } else {
            primary().restart();
            primary().awaitStandby();
        }
    }

    /** Lock rows, and the records of keys and shards. Their histories go with them, by a foreign key. */
    @Override
    public List<Key> leftoverKeys() {
        boolean postgres = primary().kind().isPostgres();
        String direct = SqlServer.through(url, primary().port());
        String name = postgres ? "convert_from(name, 'UTF8')" : "CONVERT(name USING utf8mb4)";
        String listOf = postgres ? "list_id = sha256('lock:\n%s')" : "list_id = UNHEX(SHA2('lock:\n%s', 256))";
        // A row has only a hash of its job's name. One of no known job is left over, whatever it is.
        String job = Stream.of(
                        MemberJobs.STEADY, MemberJobs.RACING, MemberJobs.ONCE, MemberJobs.SWEEP, MemberJobs.LEDGER)
                .map(known -> "WHEN %s OR %s THEN '%s/'"
                        .formatted(
                                listOf.formatted(known + "%3Akey%3A"), listOf.formatted(known + "%3Ashard%3A"), known))
                .collect(joining(" ", "CASE ", " END"));
        return Stream.concat(
                        execute(direct, "SELECT " + name + " FROM single_instance_lock").stream()
                                .map(lock -> new Key(lock, true)),
                        execute(
                                        direct,
                                        "SELECT CONCAT_WS('', %s, %s) FROM single_instance_record WHERE NOT (%s)"
                                                .formatted(job, name, listOf.formatted("")))
                                .stream()
                                .map(part -> new Key(part, false)))
                .toList();
    }

    @Override
    public void close() {
        servers.forEach(SqlServer::close);
    }

    private SqlServer primary() {
        return servers.get(0);
    }
}

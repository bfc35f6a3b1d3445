package dev.singleinstance.testing;

import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.bson.Document;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.util.FileSystemUtils;

/** One real MongoDB, or a replica set of several, each on a loopback port of its own. */
public final class MongoServers implements AutoCloseable {

    /** Short, so that a failover fits into a test. */
    public static final Duration ELECTION_TIMEOUT = Duration.ofSeconds(1);

    private static final String HOST = "127.0.0.1";

    static {
        // The driver reports every heartbeat that changes anything.
        LoggingSystem.get(MongoServers.class.getClassLoader()).setLogLevel("org.mongodb", LogLevel.WARN);
    }

    private final Path binary = ServerBuild.installedAt(ServerBuild.cache().resolve("mongodb-8.0.23/bin/mongod"));
    private final Path dir;
    private final List<Integer> ports = new ArrayList<>();
    private final Map<Integer, ChildProcess> processes = new ConcurrentHashMap<>();
    private final MongoClient client;

    public MongoServers(int size) throws IOException {
        // In memory where possible: three servers that wait for one disk would be a fault of its own.
        Path memory = Path.of("/dev/shm");
        boolean roomy = size > 1 && Files.isWritable(memory) && memory.toFile().getUsableSpace() > 2L << 30;
        dir = roomy ? Files.createTempDirectory(memory, "mongodb-") : Files.createTempDirectory("mongodb-");
        for (int member = 0; member < size; member++) {
            ports.add(Ports.free());
            Files.createDirectory(dir.resolve("data" + member));
        }
        IntStream.range(0, size).parallel().forEach(this::launch);
        if (size > 1) {
            initiate();
        }
        client = MongoClients.create(uri("admin"));
        primary();
    }

    public String uri(String database) {
        return ports.stream()
                .map(port -> HOST + ":" + port)
                .collect(joining(",", "mongodb://", "/" + database + "?heartbeatFrequencyMS=500"));
    }

    public List<Integer> ports() {
        return List.copyOf(ports);
    }

    public MongoDatabase database(String name) {
        return client.getDatabase(name);
    }

    /** Waits for one. */
    public int primary() {
        return await().atMost(Duration.ofMinutes(1))
                .pollDelay(Duration.ZERO)
                .ignoreExceptions()
                .until(
                        () -> {
                            Document hello = database("admin").runCommand(new Document("hello", 1));
                            String own = hello.get("me", HOST + ":" + ports.get(0));
                            return hello.getBoolean("isWritablePrimary")
                                    ? ports.indexOf(Integer.valueOf(own.substring(HOST.length() + 1)))
                                    : -1;
                        },
                        member -> member >= 0);
    }

    public ChildProcess process(int member) {
        return processes.get(member);
    }

    /** On the port and the data that it had, if it ran before. */
    public void launch(int member) {
        List<String> command = new ArrayList<>(List.of(
                binary.toString(),
                "--bind_ip=" + HOST,
                "--port=" + ports.get(member),
                "--dbpath=" + dir.resolve("data" + member),
                "--nounixsocket",
                "--wiredTigerCacheSizeGB=0.25",
                "--setParameter=diagnosticDataCollectionEnabled=false"));
        if (ports.size() > 1) {
            command.addAll(List.of("--replSet=test", "--oplogSize=100"));
        }
        processes.put(member, ChildProcess.start(command, dir.resolve(member + ".log")));
        process(member).awaitOutput("Waiting for connections");
    }

    @Override
    public void close() {
        client.close();
        processes.values().forEach(ChildProcess::kill);
        FileSystemUtils.deleteRecursively(dir.toFile());
    }

    private void initiate() {
        List<Document> members = IntStream.range(0, ports.size())
                .mapToObj(member -> new Document("_id", member).append("host", HOST + ":" + ports.get(member)))
                .toList();
        Document settings = new Document("electionTimeoutMillis", ELECTION_TIMEOUT.toMillis())
                .append("heartbeatIntervalMillis", 200);
        try (MongoClient first =
                MongoClients.create("mongodb://%s:%d/?directConnection=true".formatted(HOST, ports.get(0)))) {
            first.getDatabase("admin")
                    .runCommand(new Document(
                            "replSetInitiate",
                            new Document("_id", "test")
                                    .append("members", members)
                                    .append("settings", settings)));
        }
    }
}

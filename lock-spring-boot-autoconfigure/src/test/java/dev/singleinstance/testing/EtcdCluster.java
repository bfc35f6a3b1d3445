package dev.singleinstance.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/** Real etcd members, each on loopback ports of its own. */
public final class EtcdCluster implements AutoCloseable {

    private final Path binary = ServerBuild.ETCD_3_4.binary();
    private final Path dir;
    private final List<Integer> ports = new ArrayList<>();
    private final List<Integer> peerPorts = new ArrayList<>();
    private final Map<Integer, ChildProcess> processes = new ConcurrentHashMap<>();
    private final List<ChildProcess> proxies = new ArrayList<>();
    private final List<String> arguments;
    private final String scheme;

    /** Returns once the members serve. With {@code --cert-file} among the arguments, they serve TLS. */
    public EtcdCluster(int size, String... arguments) throws IOException {
        // In memory where possible: a slow disk's fsync would be a fault of its own.
        Path memory = Path.of("/dev/shm");
        boolean roomy = Files.isWritable(memory) && memory.toFile().getUsableSpace() > 2L << 30;
        this.dir = roomy ? Files.createTempDirectory(memory, "etcd-") : Files.createTempDirectory("etcd-");
        this.arguments = List.of(arguments);
        this.scheme = this.arguments.contains("--cert-file") ? "https" : "http";
        for (int member = 0; member < size; member++) {
            ports.add(Ports.free());
            peerPorts.add(Ports.free());
        }
        IntStream.range(0, size).forEach(this::launch);
        IntStream.range(0, size).forEach(this::awaitReady);
    }

    public Path binary() {
        return binary;
    }

    public int port(int member) {
        return ports.get(member);
    }

    public String endpoint(int member) {
        return scheme + "://" + RedisServer.HOST + ":" + port(member);
    }

    /** What an application sets, with that member first. */
    public String[] properties(int first, String... more) {
        String endpoints = IntStream.range(0, ports.size())
                .mapToObj(i -> endpoint((first + i) % ports.size()))
                .collect(Collectors.joining(","));
        return Stream.concat(Stream.of("lock.store=etcd", "lock.etcd.endpoints=" + endpoints), Stream.of(more))
                .toArray(String[]::new);
    }

    public int leader() {
        return await().until(
                        () -> processes.keySet().stream()
                                .filter(member -> processes.get(member).isAlive()
                                        && ctl(member, "endpoint", "status").contains(", true, "))
                                .findAny(),
                        Optional::isPresent)
                .orElseThrow();
    }

    public ChildProcess process(int member) {
        return processes.get(member);
    }

    /** Does not wait, since a member cannot serve until enough of its peers do. */
    public void launch(int member) {
        String peers = IntStream.range(0, ports.size())
                .mapToObj(i -> "m" + i + "=" + peer(i))
                .collect(Collectors.joining(","));
        List<String> command = new ArrayList<>(List.of(
                binary.toString(),
                "--name",
                "m" + member,
                "--data-dir",
                dir.resolve("m" + member).toString(),
                "--listen-client-urls",
                endpoint(member),
                "--advertise-client-urls",
                endpoint(member),
                "--listen-peer-urls",
                peer(member),
                "--initial-advertise-peer-urls",
                peer(member),
                "--initial-cluster",
                peers));
        command.addAll(arguments);
        processes.put(member, ChildProcess.start(command, dir.resolve("m" + member + ".log")));
    }

    public void awaitReady(int member) {
        processes.get(member).awaitOutput("serving ");
    }

    /** Starts etcd's gRPC proxy in front of that loopback port, and returns its address. */
    public String proxyTo(int port, String... more) throws IOException {
        String address = RedisServer.HOST + ":" + Ports.free();
        String name = "proxy" + proxies.size();
        List<String> command = new ArrayList<>(List.of(
                binary.toString(),
                "grpc-proxy",
                "start",
                "--endpoints=" + RedisServer.HOST + ":" + port,
                "--listen-addr=" + address,
                "--advertise-client-url=" + address,
                "--data-dir=" + dir.resolve(name)));
        command.addAll(List.of(more));
        ChildProcess proxy = ChildProcess.start(command, dir.resolve(name + ".log"));
        proxies.add(proxy);
        proxy.awaitOutput("started gRPC proxy");
        return address;
    }

    /** Adds {@code root:unused}, and {@code app:secret} with the least rights that locks need. */
    public void addUsers() {
        for (String command : List.of(
                "user add root:unused",
                "user grant-role root root",
                "user add app:secret",
                "role add locks",
                "role grant-permission locks --prefix readwrite lock:",
                "user grant-role app locks")) {
            ctl(0, command.split(" ", -1));
        }
    }

    public void enableAuthentication() {
        assertThat(ctl(0, "auth", "enable")).contains("Authentication Enabled");
    }

    /** Runs etcdctl against one member, and returns what it printed. */
    public String ctl(int member, String... words) {
        List<String> command =
                new ArrayList<>(List.of(binary.resolveSibling("etcdctl").toString(), "--endpoints", endpoint(member)));
        command.addAll(List.of(words));
        try {
            return new String(
                    new ProcessBuilder(command)
                            .redirectErrorStream(true)
                            .start()
                            .getInputStream()
                            .readAllBytes(),
                    StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public List<String> keys(int member, String prefix) {
        return ctl(member, "get", "--prefix", "--keys-only", prefix)
                .lines()
                .filter(line -> !line.isEmpty())
                .toList();
    }

    @Override
    public void close() {
        proxies.forEach(ChildProcess::kill);
        processes.values().forEach(ChildProcess::kill);
        FileSystemUtils.deleteRecursively(dir.toFile());
    }

    private String peer(int member) {
        return "http://" + RedisServer.HOST + ":" + peerPorts.get(member);
    }
}

package dev.singleinstance.faults;

import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.testing.ChildJvm;
import dev.singleinstance.testing.ChildProcess;
import dev.singleinstance.testing.TcpProxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** One place in the fleet: a proxy of its own to the store, and one JVM after another behind it. */
final class Instance implements AutoCloseable {

    private final char letter;
    private final Store store;
    private final Workload workload;
    private final Path dir;
    private final TcpProxy proxy;
    private volatile String jvm;
    private volatile ChildProcess process;
    private int launches;

    Instance(char letter, Store store, Workload workload, Path dir) {
        this.letter = letter;
        this.store = store;
        this.workload = workload;
        this.dir = dir;
        this.proxy = TcpProxy.to(store.port());
    }

    /** Does not wait for the application, so that several can start at once. */
    void launch() {
        jvm = "%c%02d".formatted(letter, ++launches);
        List<String> arguments = new ArrayList<>(List.of(
                dir.toString(),
                jvm,
                workload.beans().stream().map(Class::getName).collect(joining(",")),
                "--lock.instance-id=" + jvm,
                "--lock.ttl=" + Timing.TTL,
                "--lock.command-timeout=" + Timing.COMMAND_TIMEOUT,
                "--lock.shutdown-timeout=" + Timing.SHUTDOWN_TIMEOUT));
        store.properties(proxy.port()).forEach(property -> arguments.add("--" + property));
        process = ChildJvm.start(HarnessApplication.class, arguments, dir.resolve(jvm + ".log"));
    }

    void awaitUp() {
        process.awaitOutput(HarnessApplication.UP);
    }

    void awaitCleanExit() {
        process.awaitOutput(HarnessApplication.CLOSED);
        await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(1))
                .until(() -> !process.isAlive());
    }

    String jvm() {
        return jvm;
    }

    ChildProcess process() {
        return process;
    }

    TcpProxy proxy() {
        return proxy;
    }

    @Override
    public void close() {
        if (process != null) {
            process.kill();
        }
        proxy.close();
    }
}

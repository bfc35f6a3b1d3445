package dev.singleinstance.fleet;

import static org.awaitility.Awaitility.await;

import dev.singleinstance.testing.ChildJvm;
import dev.singleinstance.testing.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.springframework.util.FileSystemUtils;

/** JVMs that run the same jobs against one store. Their logs and journals stay in {@code target/fleet}. */
final class Fleet implements AutoCloseable {

    private final Class<?> jobs;
    private final int redisPort;
    private final Path dir;
    private final List<Instance> instances = new ArrayList<>();
    private final List<Path> journals = new ArrayList<>();

    /** The class of jobs becomes a bean of every instance, and can ask for its {@link Journal}. */
    Fleet(Class<?> jobs, int redisPort) throws IOException {
        this.jobs = jobs;
        this.redisPort = redisPort;
        dir = Path.of("target", "fleet", jobs.getSimpleName()).toAbsolutePath();
        FileSystemUtils.deleteRecursively(dir);
        Files.createDirectories(dir);
    }

    Instance launch(String name, String... properties) throws IOException {
        return launch(name, Duration.ZERO, properties);
    }

    /** Does not wait for the instance, so that several can start at once. A property is {@code name=value}. */
    Instance launch(String name, Duration skew, String... properties) throws IOException {
        Path journal = Files.createFile(dir.resolve(name + ".journal"));
        List<String> arguments = new ArrayList<>(List.of(
                jobs.getName(),
                "--spring.data.redis.url=redis://" + RedisServer.HOST + ":" + redisPort,
                "--lock.instance-id=" + name,
                "--logging.level.dev.singleinstance=debug",
                "--fleet.journal=" + journal,
                "--fleet.skew=" + skew));
        for (String property : properties) {
            arguments.add("--" + property);
        }
        Instance instance = new Instance(
                name, skew, ChildJvm.start(InstanceApplication.class, arguments, dir.resolve(name + ".log")));
        instances.add(instance);
        journals.add(journal);
        return instance;
    }

    Instance instance(String name) {
        return instances.stream()
                .filter(instance -> instance.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** Returns the first history that meets the condition. */
    History awaitHistory(String description, Predicate<History> condition) {
        return await("%s (logs in %s)".formatted(description, dir))
                .pollInterval(Duration.ofMillis(50))
                .atMost(Duration.ofSeconds(45))
                .until(() -> History.read(journals), condition);
    }

    @Override
    public void close() {
        instances.forEach(instance -> instance.process().kill());
    }
}

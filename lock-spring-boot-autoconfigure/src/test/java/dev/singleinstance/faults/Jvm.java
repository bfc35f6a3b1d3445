package dev.singleinstance.faults;

import static org.awaitility.Awaitility.await;

import dev.singleinstance.testing.ChildProcess;
import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Starts the instances' JVMs. Loading the libraries is much of a start, so they come from a class data sharing archive,
 * which is made on first use and kept. The project's own classes are not in it, so no edit outdates it.
 */
final class Jvm {

    private static final List<String> CLASS_PATH =
            List.of(System.getProperty("java.class.path").split(File.pathSeparator, -1));
    private static final String JARS = classPath(true);

    private Jvm() {}

    static ChildProcess start(List<String> words, Path log) {
        // An archive serves only a class path that begins with its jars.
        return java(JARS + File.pathSeparator + classPath(false), words, log);
    }

    /** The option that makes a JVM use the archive. */
    static synchronized String archiveOption() throws IOException {
        // Tests run in several JVMs, and one makes the archive for all.
        try (FileChannel file = FileChannel.open(
                        Files.createDirectories(Harness.LOGS).resolve("archive.lock"),
                        StandardOpenOption.CREATE,
                        StandardOpenOption.WRITE);
                FileLock unused = file.lock()) {
            return "-XX:SharedArchiveFile=" + archive();
        }
    }

    private static Path archive() throws IOException {
        String name =
                "classes-%08x".formatted(Objects.hash(JARS, Runtime.version().toString()));
        Path dir = Harness.LOGS.resolve(name);
        Path archive = dir.resolve("libraries.jsa");
        if (!Files.exists(archive)) {
            Path list = dir.resolve("loaded.txt");
            try (Store store = SingleRedis.losingData();
                    Harness harness = new Harness(
                            store, CronJobs.workload(1), name, List.of("-XX:DumpLoadedClassList=" + list))) {
                harness.start(1);
                harness.awaitHistory(
                        "a firing ends",
                        history -> history.select(Event.Kind.REPORTED).findAny().isPresent());
                harness.finish();
            }
            Path draft = dir.resolve("draft.jsa");
            ChildProcess dump = java(
                    JARS,
                    List.of("-Xshare:dump", "-XX:SharedClassListFile=" + list, "-XX:SharedArchiveFile=" + draft),
                    dir.resolve("dump.log"));
            await().atMost(Duration.ofMinutes(2)).until(() -> !dump.isAlive());
            Files.move(draft, archive);
        }
        return archive;
    }

    private static ChildProcess java(String classPath, List<String> words, Path log) {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        List<String> command = new ArrayList<>(
                List.of(java, "-XX:TieredStopAtLevel=1", "-Xmx512m", "-XX:+UseSerialGC", "-cp", classPath));
        command.addAll(words);
        return ChildProcess.start(command, log);
    }

    private static String classPath(boolean jars) {
        return String.join(
                File.pathSeparator,
                CLASS_PATH.stream()
                        .filter(entry -> (entry.endsWith(".jar") && !entry.endsWith("-SNAPSHOT.jar")) == jars)
                        .toList());
    }
}

package dev.singleinstance.faults;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the journals of a folder as they grow. Parsing them afresh at each look would starve the instances. */
final class Journals {

    private final Path dir;
    private final Map<Path, Long> offsets = new HashMap<>();
    private final List<Event> events = new ArrayList<>();

    Journals(Path dir) {
        this.dir = dir;
    }

    synchronized List<Event> read() {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(dir, "*" + Journal.SUFFIX)) {
            for (Path file : files) {
                readOn(file);
            }
            return List.copyOf(events);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void readOn(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            in.skipNBytes(offsets.getOrDefault(file, 0L));
            String text = new String(in.readAllBytes(), ISO_8859_1);
            // A live JVM may be in the middle of its last line.
            int complete = text.lastIndexOf('\n') + 1;
            text.substring(0, complete).lines().map(Event::parse).forEach(events::add);
            offsets.merge(file, (long) complete, Long::sum);
        }
    }
}

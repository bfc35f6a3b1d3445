package com.example.upgrade;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The two builds of the starter. */
enum Jar {
    RELEASED("released"),
    NEW("new");

    private final String property;

    Jar(String property) {
        this.property = property;
    }

    static String given(String property) {
        return requireNonNull(
                System.getProperty(property), property + " is not set. Run scripts/compatibility release.");
    }

    /** The first has the API, and the last the auto-configuration. */
    List<Path> paths() {
        return Stream.of(given(property + ".jar").split(File.pathSeparator))
                .map(Path::of)
                .toList();
    }

    List<String> publicApi() throws IOException {
        return Files.readAllLines(Path.of(given(property + ".api")));
    }

    /** The command that runs a program of src/programs, which was compiled against the release, on this jar. */
    List<String> command(String program, List<String> properties) throws IOException {
        String libraries = Files.readString(Path.of("target/libraries")).strip();
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx192m",
                "-cp",
                String.join(File.pathSeparator, "target/programs", given(property + ".jar"), libraries),
                "com.example.released." + program,
                "--spring.main.banner-mode=off"));
        properties.forEach(property -> command.add("--" + property));
        return command;
    }
}

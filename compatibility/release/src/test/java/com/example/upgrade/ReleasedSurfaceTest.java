package com.example.upgrade;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.json.JsonMapper;

/** What was written against the release works on the new jar. */
class ReleasedSurfaceTest {

    @ParameterizedTest
    @CsvSource({"OwnImplementations, memory", "AnnotatedMethods, memory", "KeysAndSteps, jdbc"})
    void aProgramRunsWithoutBeingRecompiled(String program, String store) throws Exception {
        List<String> properties = List.of(
                "lock.store=" + store,
                "spring.main.web-application-type=none",
                // Nothing should connect to Redis. If something does, it must not find the default port.
                "spring.data.redis.url=redis://127.0.0.1:" + Processes.freePort());
        try (Processes processes = new Processes("programs")) {
            Process process = processes.start(program, Jar.NEW.command(program, properties));

            assertThat(process.waitFor(90, SECONDS)).as("%s has ended", program).isTrue();
            assertThat(process.exitValue()).as(processes.output(program)).isZero();
        }
    }

    @Test
    void noLineOfThePublicApiHasGone() throws IOException {
        // The changelog names these two defaults as changed.
        assertThat(api(Jar.NEW))
                .containsAll(api(Jar.RELEASED).stream()
                        .map(line -> line.replaceAll("((reruns|retries)\\(\\) default) 0$", "$1 " + Integer.MIN_VALUE))
                        .toList());
    }

    @Test
    void noReleasedTypeHasGainedAMethodThatUsersMustSupply() throws IOException {
        List<String> released = api(Jar.RELEASED);

        assertThat(api(Jar.NEW))
                .filteredOn(line -> !released.contains(line) && released.contains(line.split(": ")[0]))
                .noneMatch(line -> line.contains(": public abstract ") && !line.contains(" default "));
    }

    @Test
    void noPropertyHasGoneOrChangedItsDefault() throws IOException {
        assertThat(properties(Jar.RELEASED)).contains("lock.ttl=\"30s\"");
        assertThat(properties(Jar.NEW)).containsAll(properties(Jar.RELEASED));
    }

    /** The lines of public-api.txt, each member after its type, since two types can have the same member. */
    private static List<String> api(Jar jar) throws IOException {
        List<String> lines = new ArrayList<>();
        String type = "";
        for (String line : jar.publicApi()) {
            if (line.startsWith(" ")) {
                lines.add(type + ": " + line.strip());
            } else {
                type = line;
                lines.add(type);
            }
        }
        return lines;
    }

    private static List<String> properties(Jar jar) throws IOException {
        try (ZipFile zip = new ZipFile(jar.paths().get(jar.paths().size() - 1).toFile())) {
            return JsonMapper.shared()
                    .readTree(zip.getInputStream(zip.getEntry("META-INF/spring-configuration-metadata.json")))
                    .get("properties")
                    .valueStream()
                    .map(property -> property.get("name").asString() + "=" + property.path("defaultValue"))
                    .toList();
        }
    }
}

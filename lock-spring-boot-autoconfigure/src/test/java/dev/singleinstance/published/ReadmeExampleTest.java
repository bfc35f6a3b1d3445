package dev.singleinstance.published;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReadmeExampleTest {

    private static final Pattern JAVA_BLOCK = Pattern.compile("(?s)```java\\R(.*?)```");

    // The README leaves these to the reader's IDE.
    private static final String IMPORTS = """
            import dev.singleinstance.*;
            import org.springframework.scheduling.annotation.Scheduled;
            import org.springframework.stereotype.Component;
            """;

    @Test
    void theFirstExampleCompiles(@TempDir Path directory) throws IOException {
        Matcher block = JAVA_BLOCK.matcher(Files.readString(Path.of("../README.md")));
        assertThat(block.find()).as("README.md has a Java example").isTrue();
        assertThat(block.group(1)).contains("@SingleInstance");
        Path source = Files.writeString(directory.resolve("Example.java"), IMPORTS + block.group(1));

        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler()
                .run(null, null, errors, "-proc:none", "-cp", System.getProperty("java.class.path"), source.toString());

        assertThat(status).as(errors.toString(Charset.defaultCharset())).isZero();
    }
}

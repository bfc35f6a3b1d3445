package dev.singleinstance.published;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * Compiles every Java block of the manual. A block is whole types, members of a class or statements of a method. It
 * needs no imports, and may use whatever {@link ExampleApplication} declares.
 */
class DocumentedExamplesTest {

    // The manual leaves these to the reader's IDE.
    private static final String IMPORTS =
            """
            static dev.singleinstance.published.ExampleApplication.*
            static org.assertj.core.api.Assertions.*
            com.zaxxer.hikari.*
            dev.singleinstance.*
            dev.singleinstance.autoconfigure.*
            dev.singleinstance.contract.*
            dev.singleinstance.spi.*
            io.micrometer.core.instrument.config.*
            java.time.*
            java.util.*
            java.util.concurrent.*
            org.junit.jupiter.api.*
            org.springframework.beans.factory.annotation.*
            org.springframework.boot.*
            org.springframework.boot.autoconfigure.*
            org.springframework.boot.autoconfigure.aop.*
            org.springframework.boot.context.properties.*
            org.springframework.boot.test.context.*
            org.springframework.context.annotation.*
            org.springframework.context.event.EventListener
            org.springframework.data.redis.connection.lettuce.*
            org.springframework.scheduling.annotation.*
            org.springframework.stereotype.*
            org.springframework.transaction.annotation.*
            reactor.core.publisher.*
            """.lines().map(name -> "import " + name + ";").collect(joining());

    private static final String CLASS =
            "abstract class Example extends dev.singleinstance.published.ExampleApplication {";

    /** What goes around types, members and statements. None adds a line before the block. */
    private static final List<String> SHAPES =
            List.of("%s", CLASS + "%s}", CLASS + "void example() throws Exception {%s}}");

    private final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();

    @AutoClose
    private final StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null);

    @Test
    void everyJavaBlockCompiles() throws IOException {
        List<Source> sources = new ArrayList<>();
        List<String> problems = new ArrayList<>();
        for (ManualPage page : ManualPage.all()) {
            for (ManualPage.Block block : page.blocks("java")) {
                if (block.source().isPresent()) {
                    continue;
                }
                inItsShape(page, block, "example" + sources.size())
                        .ifPresentOrElse(
                                sources::add,
                                () -> problems.add(page.at(block.firstLine())
                                        + ": the block does not parse as types, as members or as statements"));
            }
        }
        assertThat(sources).anyMatch(source -> source.page.path().endsWith("README.md"));

        DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
        task(sources, found).analyze();
        errors(found).map(DocumentedExamplesTest::describe).forEach(problems::add);

        assertThat(problems).isEmpty();
    }

    /** Those are compiled and run where they come from. Lines may be wrapped differently, and "// ..." stands for a gap. */
    @Test
    void everyExcerptIsInItsFile() throws IOException {
        int checked = 0;
        for (ManualPage page : ManualPage.all()) {
            for (ManualPage.Block block : page.blocks()) {
                if (block.source().isPresent()) {
                    assertThat(Files.readString(block.source().get()).replaceAll("\\s", ""))
                            .as(page.at(block.firstLine()))
                            .containsSubsequence(Stream.of(block.text().split("// \\.\\.\\.", -1))
                                    .map(part -> part.replaceAll("\\s", ""))
                                    .toList());
                    checked++;
                }
            }
        }
        assertThat(checked).isPositive();
    }

    /** Each block gets a package of its own, so that two can declare the same class. */
    private Optional<Source> inItsShape(ManualPage page, ManualPage.Block block, String packageName)
            throws IOException {
        for (String shape : SHAPES) {
            Source source =
                    new Source(page, block, "package " + packageName + ";" + IMPORTS + shape.formatted(block.text()));
            DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
            task(List.of(source), found).parse();
            if (errors(found).findAny().isEmpty()) {
                return Optional.of(source);
            }
        }
        return Optional.empty();
    }

    /** Surefire sets {@code java.class.path} to the tests' class path, and javac would also follow a jar's manifest. */
    private JavacTask task(List<Source> sources, DiagnosticCollector<JavaFileObject> found) {
        List<String> options = List.of("-proc:none", "-source", "17", "-cp", System.getProperty("java.class.path"));
        return (JavacTask) compiler.getTask(null, files, found, options, null, sources);
    }

    private static Stream<Diagnostic<? extends JavaFileObject>> errors(DiagnosticCollector<JavaFileObject> found) {
        return found.getDiagnostics().stream().filter(diagnostic -> diagnostic.getKind() == Diagnostic.Kind.ERROR);
    }

    private static String describe(Diagnostic<? extends JavaFileObject> error) {
        return error.getSource() instanceof Source source
                ? source.page.at(source.firstLine + error.getLineNumber() - 1) + ": " + error.getMessage(Locale.ROOT)
                : error.toString();
    }

    private static final class Source extends SimpleJavaFileObject {

        private final ManualPage page;
        private final int firstLine;
        private final String code;

        Source(ManualPage page, ManualPage.Block block, String code) {
            super(URI.create("string:///" + page.path().getFileName() + "/" + block.firstLine()), Kind.SOURCE);
            this.page = page;
            this.firstLine = block.firstLine();
            this.code = code;
        }

        @Override
        public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return code;
        }

        /** A block may declare a public class of any name. */
        @Override
        public boolean isNameCompatible(String simpleName, Kind kind) {
            return !simpleName.endsWith("-info");
        }
    }
}

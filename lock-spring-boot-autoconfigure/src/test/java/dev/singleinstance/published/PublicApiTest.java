package dev.singleinstance.published;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.singleinstance.autoconfigure.AutoConfigureLocks;
import java.io.IOException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PublicApiTest {

    private static final String PACKAGE = "dev.singleinstance";
    private static final Path LISTED = Path.of("public-api.txt");
    private static final Path COMPILED = Path.of("target", "public-api.txt");

    @Test
    void theApiIsTheListedOne() throws IOException {
        List<String> api = new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests()).importPackages(PACKAGE).stream()
                        .filter(type -> List.of(PACKAGE, PACKAGE + ".spi").contains(type.getPackageName())
                                || type.isEquivalentTo(AutoConfigureLocks.class))
                        .<Class<?>>map(JavaClass::reflect)
                        .filter(type -> isVisible(type.getModifiers()))
                        .sorted(Comparator.comparing(Class::getName))
                        .flatMap(PublicApiTest::describe)
                        .map(line -> line.replaceAll(
                                "\\b(dev\\.singleinstance|java\\.lang(\\.annotation)?)\\.(?=[A-Z])", ""))
                        .toList();
        Files.write(COMPILED, api);

        assertThat(COMPILED)
                .as("The public API has changed. If that is intended, copy %s over %s", COMPILED, LISTED)
                .hasSameTextualContentAs(LISTED);
    }

    private static Stream<String> describe(Class<?> type) {
        Stream<String> supertypes = Stream.concat(
                        Stream.ofNullable(type.getGenericSuperclass()), Arrays.stream(type.getGenericInterfaces()))
                .filter(supertype -> !supertype.equals(Object.class) && !supertype.equals(Annotation.class))
                .map(Type::getTypeName)
                .map(name -> "is a " + name);
        Stream<String> annotations = Arrays.stream(type.getDeclaredAnnotations())
                .map(Annotation::toString)
                // How an annotation is wired into Spring is no promise.
                .filter(annotation -> !annotation.startsWith("@org.springframework."));
        Stream<String> components = Stream.ofNullable(type.getRecordComponents())
                .map(all -> "components "
                        + Arrays.stream(all).map(one -> one.getName()).toList());
        Stream<String> members = Stream.of(
                        visible(type.getDeclaredFields()).map(Field::toGenericString),
                        visible(type.getDeclaredConstructors()).map(Constructor::toGenericString),
                        visible(type.getDeclaredMethods()).map(PublicApiTest::withDefault))
                .flatMap(Stream::sorted)
                .map(member -> member.replace(type.getName() + ".", ""));
        return Stream.concat(
                Stream.of(type.toGenericString()),
                Stream.of(supertypes, annotations, components, members)
                        .flatMap(lines -> lines.map(line -> "  " + line)));
    }

    private static String withDefault(Method method) {
        Object value = method.getDefaultValue();
        if (value == null) {
            return method.toGenericString();
        }
        return method.toGenericString() + " default " + (value instanceof String ? "\"" + value + "\"" : value);
    }

    private static <M extends Member> Stream<M> visible(M[] members) {
        return Arrays.stream(members).filter(member -> isVisible(member.getModifiers()) && !member.isSynthetic());
    }

    private static boolean isVisible(int modifiers) {
        return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
    }
}

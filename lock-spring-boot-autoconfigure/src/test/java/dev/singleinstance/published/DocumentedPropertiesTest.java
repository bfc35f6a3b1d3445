package dev.singleinstance.published;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class DocumentedPropertiesTest {

    private static final Path PAGE = Path.of("../docs/reference/configuration.md");
    // By path, because Boot's own jars have a resource of the same name.
    private static final Path METADATA = Path.of("target/classes/META-INF/spring-configuration-metadata.json");
    private static final Pattern ROW = Pattern.compile("(?m)^\\| `(lock\\.[^`]+)` \\|([^|]*)\\|");

    @Test
    void thePageListsEveryPropertyWithItsDefault() throws IOException {
        List<String> documented = ROW.matcher(Files.readString(PAGE))
                .results()
                .map(row -> row.group(1) + "=" + row.group(2).replace("`", "").strip())
                .toList();

        assertThat(properties())
                .map(property -> property.get("name") + "=" + property.getOrDefault("defaultValue", ""))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(documented);
    }

    @Test
    void everyPropertyHasHelpForTheIde() throws IOException {
        assertThat(properties())
                .isNotEmpty()
                .allSatisfy(property -> assertThat(property).containsKey("description"));
        assertThat(JsonPath.<List<String>>read(
                        Files.readString(METADATA), "$.hints[?(@.name == 'lock.store')].values[*].value"))
                .containsExactlyInAnyOrder("redis", "jdbc", "mongodb", "etcd", "memory");
    }

    private static List<Map<String, Object>> properties() throws IOException {
        return JsonPath.read(Files.readString(METADATA), "$.properties[?(@.name =~ /lock\\..*/)]");
    }
}

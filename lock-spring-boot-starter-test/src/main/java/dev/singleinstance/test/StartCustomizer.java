package dev.singleinstance.test;

import static dev.singleinstance.internal.Text.quote;

import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.TestContextAnnotationUtils;

/** Brings the annotation's start into the context. Tests that differ in it get a context each. */
record StartCustomizer(Optional<Instant> start) implements ContextCustomizer {

    static final String PROPERTY = "dev.singleinstance.test.start";

    @Override
    public void customizeContext(ConfigurableApplicationContext context, MergedContextConfiguration configuration) {
        start.ifPresent(instant -> context.getEnvironment()
                .getPropertySources()
                .addFirst(new MapPropertySource(PROPERTY, Map.of(PROPERTY, instant.toString()))));
    }

    static final class Factory implements ContextCustomizerFactory {

        @Override
        public @Nullable ContextCustomizer createContextCustomizer(
                Class<?> test, List<ContextConfigurationAttributes> attributes) {
            AutoConfigureJobTester annotation =
                    TestContextAnnotationUtils.findMergedAnnotation(test, AutoConfigureJobTester.class);
            if (annotation == null) {
                return null;
            }
            try {
                return new StartCustomizer(Optional.of(annotation.start().strip())
                        .filter(text -> !text.isEmpty())
                        .map(text -> ZonedDateTime.parse(text).toInstant()));
            } catch (DateTimeParseException e) {
                throw new IllegalArgumentException(
                        "The start of @AutoConfigureJobTester on " + test.getName() + " is " + quote(annotation.start())
                                + ". Write an instant with a zone or an offset, such as 2030-01-01T00:00:00Z.",
                        e);
            }
        }
    }
}

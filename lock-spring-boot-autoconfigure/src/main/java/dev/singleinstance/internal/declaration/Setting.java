package dev.singleinstance.internal.declaration;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNull;

import dev.singleinstance.CatchUp;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.Text;
import java.time.Duration;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** A value as the user typed it, and where: a property, or an annotation's attribute. Errors name both. */
public record Setting(String origin, String text) {

    private static final Pattern BARE_NUMBER = Pattern.compile("[+-]?\\d+");
    private static final Duration LONGEST = Duration.ofDays(3650);

    public boolean isEmpty() {
        return text.isBlank();
    }

    public Duration duration() {
        String value = text.strip();
        if (BARE_NUMBER.matcher(value).matches()) {
            throw invalid("has no unit", "Add one, such as " + value + "s or " + value + "m.");
        }
        Duration duration;
        try {
            duration = DurationStyle.detectAndParse(value);
        } catch (IllegalArgumentException e) {
            throw invalid(
                    "is not a duration",
                    "Write a whole number and a unit (ms, s, m, h or d), such as 30s, or ISO-8601, such as PT30S.");
        }
        if (duration.isNegative() || duration.compareTo(LONGEST) > 0) {
            throw invalid("is out of range", "Use a duration that is not negative, and at most 3650d.");
        }
        return duration;
    }

    public Duration positiveDuration() {
        Duration duration = duration();
        if (duration.toMillis() == 0) {
            throw invalid("is out of range", "Use a duration of at least 1ms.");
        }
        return duration;
    }

    public Duration ttl() {
        try {
            return LockRequest.exclusive("any").withTtl(duration()).ttl().orElseThrow();
        } catch (IllegalArgumentException e) {
            throw invalid(
                    "is out of range",
                    "Use a ttl from 1s to 1d. It is how soon a dead holder is replaced, and does not limit a run.");
        }
    }

    boolean flag() {
        try {
            return requireNonNull(DefaultConversionService.getSharedInstance().convert(text, boolean.class));
        } catch (ConversionException | IllegalArgumentException e) {
            throw invalid("is not a boolean", "Write true or false.");
        }
    }

    CatchUp catchUp() {
        return Stream.of(CatchUp.values())
                .filter(mode -> mode.name().equalsIgnoreCase(text.strip()))
                .findAny()
                .orElseThrow(() -> invalid("is no way of catching up", "Write newest or every."));
    }

    int count() {
        if (!text.strip().matches("\\d{1,9}")) {
            throw invalid("is not a count", "Write a whole number that is not negative.");
        }
        return Integer.parseInt(text.strip());
    }

    /** The text, stripped, for use in a store's keys and values. */
    public String name() {
        if (!Text.isWellFormed(text)) {
            throw invalid("has half of a surrogate pair", "Remove that character, or write both of its halves.");
        }
        return text.strip();
    }

    LockRequest lockName() {
        String name = name();
        try {
            return LockRequest.exclusive(name);
        } catch (IllegalArgumentException e) {
            throw invalid("is blank or over 512 characters", "Use a name of 1 to 512 characters.");
        }
    }

    /** Resolves the {@code ${placeholders}} of an annotation's attribute. */
    Setting resolved(Environment environment) {
        try {
            return new Setting(origin, environment.resolveRequiredPlaceholders(text));
        } catch (IllegalArgumentException e) {
            throw invalid(
                    "has a placeholder without a value",
                    "Set that property, or give a default, as in ${name:default}.");
        }
    }

    public SetupException invalid(String complaint, String fix) {
        return new SetupException(
                origin + " is " + quote(StringUtils.truncate(text, 80)) + ", which " + complaint + ".", fix);
    }
}

package dev.singleinstance.internal.job.record;

import dev.singleinstance.internal.Text;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The {@code key=value} pairs of one part of a stored record. Reading takes a pair out, so what is left is unknown. */
final class Fields {
    private final Map<String, String> escaped = new LinkedHashMap<>();

    Fields() {}

    Fields(String text) {
        for (String pair : text.strip().split(" ", -1)) {
            int equals = pair.indexOf('=');
            if (equals < 1) {
                throw new IllegalArgumentException("it is not made of key=value pairs");
            }
            escaped.put(pair.substring(0, equals), pair.substring(equals + 1));
        }
    }

    /** Empty if the field is absent. */
    String text(String key) {
        String value = escaped.remove(key);
        return value == null ? "" : Text.unescape(value);
    }

    /** Zero if the field is absent. */
    long number(String key) {
        return escaped.containsKey(key) ? Long.parseLong(text(key)) : 0;
    }

    @Nullable
    Instant instant(String key) {
        return escaped.containsKey(key) ? Instant.parse(text(key)) : null;
    }

    List<String> keys() {
        return List.copyOf(escaped.keySet());
    }

    /** Leaves out what reading would give for an absent field: null, empty text, zero and false. */
    Fields put(String key, @Nullable Object value) {
        if (value != null && !value.equals("") && !value.equals(0L) && !value.equals(false)) {
            escaped.put(
                    key,
                    Text.escape(
                            value.toString(),
                            c -> c == '%' || c == '|' || Character.isWhitespace(c) || Character.isISOControl(c)));
        }
        return this;
    }

    Fields remove(String key) {
        escaped.remove(key);
        return this;
    }

    Fields putUnknown(String text) {
        escaped.putAll(text.isEmpty() ? Map.of() : new Fields(text).escaped);
        return this;
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(" ");
        escaped.forEach((key, value) -> text.add(key + "=" + value));
        return text.toString();
    }
}

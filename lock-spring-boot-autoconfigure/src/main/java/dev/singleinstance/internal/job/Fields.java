package dev.singleinstance.internal.job;

import dev.singleinstance.internal.Text;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;

/** Immutable {@code key=value} pairs, separated by spaces. Pairs that this release does not know pass through as they are. */
final class Fields {

    static final Fields NONE = new Fields(Map.of(), "");

    private final Map<String, String> escaped;
    private final String text;

    private Fields(Map<String, String> escaped, String text) {
        this.escaped = escaped;
        this.text = text;
    }

    static Fields parse(String text) {
        Map<String, String> pairs = new LinkedHashMap<>();
        for (String pair : text.split(" +", -1)) {
            int equals = pair.indexOf('=');
            if (equals < 1) {
                throw new IllegalArgumentException("it is not made of key=value pairs");
            }
            pairs.put(pair.substring(0, equals), pair.substring(equals + 1));
        }
        return new Fields(pairs, text);
    }

    Optional<String> get(String key) {
        return Optional.ofNullable(escaped.get(key)).map(Text::unescape);
    }

    Optional<Instant> instant(String key) {
        return get(key).map(Instant::parse);
    }

    /** Zero if the field is absent. */
    long number(String key) {
        return get(key).map(Long::parseLong).orElse(0L);
    }

    Set<String> keys() {
        return escaped.keySet();
    }

    boolean has(String key, String value) {
        return get(key).filter(value::equals).isPresent();
    }

    Fields with(String key, Object value) {
        Map<String, String> pairs = new LinkedHashMap<>(escaped);
        pairs.put(
                key,
                Text.escape(
                        value.toString(),
                        c -> c == '%' || c == '|' || Character.isWhitespace(c) || Character.isISOControl(c)));
        StringJoiner joined = new StringJoiner(" ");
        pairs.forEach((name, escapedValue) -> joined.add(name + "=" + escapedValue));
        return new Fields(pairs, joined.toString());
    }

    @Override
    public String toString() {
        return text;
    }
}

package dev.singleinstance.internal;

import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntPredicate;

/** Keeps users' text from being read as syntax in a key, a record or a log line. */
public final class Text {

    /** What joins a job's name to a key or a shard. Each has half of a surrogate pair, so no name or key can hold it. */
    public static final String BEFORE_KEY = "\ud800k";

    public static final String BEFORE_SHARD = "\ud800s";

    private static final HexFormat PERCENT = HexFormat.of().withPrefix("%").withUpperCase();

    private static final Map<String, String> words = new ConcurrentHashMap<>();

    private Text() {}

    /** Percent-escapes the characters that match. */
    public static String escape(String text, IntPredicate reserved) {
        int plain = 0;
        while (plain < text.length() && !reserved.test(text.charAt(plain))) {
            plain++;
        }
        if (plain == text.length()) {
            return text;
        }
        StringBuilder escaped = new StringBuilder(text.length()).append(text, 0, plain);
        for (int i = plain; i < text.length(); i++) {
            char c = text.charAt(i);
            if (reserved.test(c)) {
                PERCENT.formatHex(escaped, String.valueOf(c).getBytes(StandardCharsets.UTF_8));
            } else {
                escaped.append(c);
            }
        }
        return escaped.toString();
    }

    /** Reverses {@link #escape}, provided that it escaped the percent sign. */
    public static String unescape(String text) {
        return text.indexOf('%') < 0 ? text : URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.UTF_8);
    }

    /** False for text with half of a surrogate pair, which a store would receive as a question mark. */
    public static boolean isWellFormed(String text) {
        return StandardCharsets.UTF_8.newEncoder().canEncode(text);
    }

    /** Quotes text for a message, on one line. The name of a key reads as {@code 'report' key 'acme'}. */
    public static String quote(String text) {
        return "'"
                + escape(text, Character::isISOControl)
                        .replace(BEFORE_KEY, "' key '")
                        .replace(BEFORE_SHARD, "' shard '")
                + "'";
    }

    /** A constant as it is stored, tagged and shown. */
    public static String word(Enum<?> constant) {
        return words.computeIfAbsent(constant.name(), name -> name.toLowerCase(Locale.ROOT));
    }
}

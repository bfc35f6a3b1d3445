package dev.singleinstance.internal.store;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads owner tokens, which are {@code si1:<UUID>:<instance>}. */
public final class TokenFormat {

    private static final Pattern TOKEN = Pattern.compile(Claim.TOKEN_PREFIX + "[0-9a-f-]{36}:(.*)", Pattern.DOTALL);

    private static final Pattern SECRET = Pattern.compile(Claim.TOKEN_PREFIX + "[0-9a-f-]+");

    private TokenFormat() {}

    /** Some errors echo a command's arguments, whole or cut short. */
    public static String withoutTokens(String message) {
        return SECRET.matcher(message).replaceAll("<token>");
    }

    public static Optional<String> instanceOf(String value) {
        return Optional.of(TOKEN.matcher(value)).filter(Matcher::matches).map(token -> token.group(1));
    }

    /** The start of its SHA-1, which is the one hash that a Redis script can compute. */
    public static String digestOf(String value) {
        try {
            return HexFormat.of()
                    .formatHex(MessageDigest.getInstance("SHA-1").digest(value.getBytes(StandardCharsets.UTF_8)), 0, 8);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}

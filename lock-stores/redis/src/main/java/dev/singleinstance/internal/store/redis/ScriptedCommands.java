package dev.singleinstance.internal.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.singleinstance.internal.store.RefusedException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.ReturnType;

/**
 * Sends a command on a borrowed connection, and blocks. Every command goes inside a script: that is the one call that
 * each client takes for any command, routes by its key, and never sends to a replica.
 */
final class ScriptedCommands {

    private static final Script COMMAND = new Script("command");
    private static final Script AS_LIST = new Script("as-list");
    private static final Set<String> WITHOUT_KEY = Set.of("INFO", "PING", "SCAN", "TIME");
    private static final Pattern ERROR_CODE = Pattern.compile("[A-Z]{3,} ");

    /** Redisson ends its messages with the command's arguments, and so with the owner token. */
    private static final Pattern ECHO = Pattern.compile("(?is)[.,]? (channel|command|params): .*");

    private final Map<Script, Script> asLists = new ConcurrentHashMap<>();
    private volatile boolean scriptsDenied;

    /** The operation's key picks the server for a command that has none. */
    Reply send(RedisConnection connection, String stepKey, List<String> words) {
        if (!scriptsDenied || !takesBareCommands(connection)) {
            List<String> key = List.of(WITHOUT_KEY.contains(words.get(0)) ? stepKey : words.get(1));
            Object answer;
            try {
                answer = call(connection, COMMAND, key, words);
            } catch (RuntimeException e) {
                if (!ErrorReply.isUnavailable(ErrorReply.of(translate(e))) || !takesBareCommands(connection)) {
                    throw e;
                }
                scriptsDenied = true;
                return send(connection, stepKey, words);
            }
            return read(answer);
        }
        return new Reply(
                flatten(connection.execute(words.get(0), bytes(words.stream().skip(1))))
                        .toList());
    }

    Reply eval(RedisConnection connection, Script script, List<String> keys, List<String> arguments) {
        return read(call(connection, script, keys, arguments));
    }

    /** A refusal if Redis answered with an error. It keeps no cause, whose message could show the owner token. */
    static RuntimeException translate(Throwable failure) {
        Throwable cause = failure.getCause();
        if (cause != null) {
            return translate(cause);
        }
        if (failure instanceof RefusedException refused) {
            return refused;
        }
        String message = ECHO.matcher(String.valueOf(failure.getMessage())).replaceFirst("");
        return ERROR_CODE.matcher(message).lookingAt() && !(failure instanceof IOException)
                ? new RefusedException(message)
                : new IllegalStateException(failure.getClass().getSimpleName() + ": " + message);
    }

    /** Lettuce's {@code execute} cannot read the reply of a command that it does not know, and Redisson's sends none. */
    private static boolean takesBareCommands(RedisConnection connection) {
        return !(connection instanceof RedisClusterConnection)
                && connection.getNativeConnection().getClass().getName().startsWith("redis.clients.jedis.");
    }

    private @Nullable Object call(
            RedisConnection connection, Script script, List<String> keys, List<String> arguments) {
        Script whole = asLists.computeIfAbsent(script, AS_LIST::around);
        byte[][] words = bytes(Stream.concat(keys.stream(), arguments.stream()));
        try {
            return connection.scriptingCommands().evalSha(whole.digest(), ReturnType.MULTI, keys.size(), words);
        } catch (RuntimeException e) {
            if (!ErrorReply.of(translate(e)).startsWith("NOSCRIPT")) {
                throw e;
            }
            return connection
                    .scriptingCommands()
                    .eval(whole.source().getBytes(UTF_8), ReturnType.MULTI, keys.size(), words);
        }
    }

    private static Reply read(@Nullable Object answer) {
        List<String> values = flatten(answer).toList();
        return switch (values.isEmpty() ? "" : values.get(0)) {
            case "reply" -> new Reply(values.subList(1, values.size()));
            // Redis 6 puts the script's line number before the error's code.
            case "error" ->
                throw new RefusedException(values.get(1)
                        .replaceFirst("^@user_script: ?\\d+: -?", "")
                        .strip());
            default -> throw new IllegalStateException("the connection gave no reply; it may be in a transaction");
        };
    }

    private static Stream<String> flatten(@Nullable Object value) {
        if (value instanceof List<?> list) {
            return list.stream().flatMap(ScriptedCommands::flatten);
        }
        return Stream.ofNullable(value)
                .map(one -> one instanceof byte[] text ? new String(text, UTF_8) : one.toString());
    }

    private static byte[][] bytes(Stream<String> words) {
        return words.map(word -> word.getBytes(UTF_8)).toArray(byte[][]::new);
    }
}

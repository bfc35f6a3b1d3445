package dev.singleinstance.internal.store.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.lettuce.core.codec.Base16;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A Lua script from our resources, sent by its digest, and in full when the server has forgotten it. */
final class Script {

    private final String source;
    private final String digest;

    /** The files are joined, so that scripts can share a prelude. */
    Script(String... names) {
        source = Stream.of(names).map(Script::read).collect(Collectors.joining());
        digest = Base16.digest(source.getBytes(StandardCharsets.UTF_8));
    }

    CompletableFuture<Reply> run(Exchange exchange, List<String> keys, String... arguments) {
        return exchange.send(command("EVALSHA", digest, keys, arguments))
                .exceptionallyCompose(failure -> Errors.of(failure).startsWith("NOSCRIPT")
                        ? exchange.send(command("EVAL", source, keys, arguments))
                        : failedFuture(failure));
    }

    private static String read(String name) {
        try (InputStream resource = requireNonNull(Script.class.getResourceAsStream(name + ".lua"), name)) {
            return new String(resource.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static List<String> command(String verb, String script, List<String> keys, String[] arguments) {
        List<String> words = new ArrayList<>(List.of(verb, script, Integer.toString(keys.size())));
        words.addAll(keys);
        Collections.addAll(words, arguments);
        return words;
    }
}

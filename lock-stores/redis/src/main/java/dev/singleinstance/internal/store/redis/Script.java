package dev.singleinstance.internal.store.redis;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** A Lua script from our resources, sent by its digest, and in full when the server has forgotten it. */
final class Script {

    private final String source;
    private final String digest;

    /** The files are joined, so that scripts can share a prelude. */
    Script(String... names) {
        this(Stream.of(names).map(Script::read).toList());
    }

    private Script(List<String> parts) {
        source = String.join("", parts);
        try {
            digest = HexFormat.of()
                    .formatHex(MessageDigest.getInstance("SHA-1").digest(source.getBytes(StandardCharsets.UTF_8)));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    CompletableFuture<Reply> run(Exchange exchange, List<String> keys, String... arguments) {
        return exchange.eval(this, keys, List.of(arguments));
    }

    /** This script, with another in the place that it marks. */
    Script around(Script inner) {
        return new Script(List.of(source.replace("--[[script]]", inner.source)));
    }

    String source() {
        return source;
    }

    String digest() {
        return digest;
    }

    private static String read(String name) {
        try (InputStream resource = requireNonNull(Script.class.getResourceAsStream(name + ".lua"), name)) {
            return new String(resource.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

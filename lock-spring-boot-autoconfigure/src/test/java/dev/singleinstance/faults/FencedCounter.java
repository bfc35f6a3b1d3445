package dev.singleinstance.faults;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A counter that honours fencing tokens, shared by all JVMs. It is an append-only file whose order decides, so a process
 * that freezes while using it holds nobody up.
 */
final class FencedCounter {

    /** Without a lost update, the value equals the number of accepted writes. */
    record State(long value, long accepted, long refused, long highestToken) {

        static final State START = new State(0, 0, 0, 0);

        State after(String line) {
            String[] words = line.split(" ", -1);
            long token = Long.parseLong(words[1]);
            if (words[0].equals("read")) {
                return new State(value, accepted, refused, Math.max(token, highestToken));
            }
            return token < highestToken
                    ? new State(value, accepted, refused + 1, highestToken)
                    : new State(Long.parseLong(words[2]), accepted + 1, refused, token);
        }
    }

    private final Path file;

    FencedCounter(Path dir) {
        file = dir.resolve("counter.log");
    }

    /** A read raises the fence too. Otherwise a stale write could land between a successor's read and its write. */
    long read(long token) throws IOException {
        append("read " + token);
        return state().value();
    }

    void write(long token, long value) throws IOException {
        append("write " + token + " " + value);
    }

    State state() throws IOException {
        String text = Files.exists(file) ? Files.readString(file) : "";
        State state = State.START;
        for (String line : text.substring(0, text.lastIndexOf('\n') + 1).lines().toList()) {
            state = state.after(line);
        }
        return state;
    }

    private void append(String line) throws IOException {
        try (var out = new java.io.FileOutputStream(file.toFile(), true)) {
            out.write((line + "\n").getBytes(StandardCharsets.UTF_8));
        }
    }
}

package com.example.billing.soak;

import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import io.lettuce.core.TransactionResult;
import io.lettuce.core.api.sync.RedisCommands;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A Redis that saves nothing, and notes of what it has shown of the job. */
final class WatchedRedis implements AutoCloseable {

    private static final String RECORD = "lock:{lock:invoicing}:job";

    private final RedisServer server = RedisServer.start(ServerBuild.DEFAULT);
    private final List<Life> lives = new ArrayList<>(List.of(new Life()));
    private final PrintWriter journal;
    private final FastClock clock;
    private String noted = "";

    WatchedRedis(PrintWriter journal, FastClock clock) {
        this.journal = journal;
        this.clock = clock;
    }

    String url() {
        return "redis://" + RedisServer.HOST + ":" + server.port();
    }

    /** The record keeps ten runs, so looking many times a second misses none. */
    void look() {
        note(server.commands().get(RECORD));
    }

    Optional<Run> newestRun() {
        return present().newest();
    }

    Stream<Run> runs() {
        return lives.stream().flatMap(life -> life.runs().stream());
    }

    void restartEmpty() {
        // The pause keeps every client out, so this read is exactly what the server holds when it dies.
        RedisCommands<String, String> commands = server.commands();
        commands.multi();
        commands.get(RECORD);
        commands.clientPause(10_000);
        TransactionResult last = commands.exec();
        note(last.get(0));
        server.restart();
        lives.add(new Life());
    }

    List<Life> lives() {
        return lives;
    }

    @Override
    public void close() {
        server.close();
    }

    private void note(String record) {
        if (record != null) {
            present().saw(clock.instant(), Run.allIn(record));
            if (!record.equals(noted)) {
                journal.println(Instant.now() + " " + record);
                noted = record;
            }
        }
    }

    private Life present() {
        return lives.get(lives.size() - 1);
    }
}

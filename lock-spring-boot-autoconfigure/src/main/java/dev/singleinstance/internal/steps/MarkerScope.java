package dev.singleinstance.internal.steps;

import dev.singleinstance.internal.FreshStart;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

/**
 * Gives each test method markers of its own, and deletes those afterwards. It deletes no others, since a test may be on
 * a database that an application uses too.
 */
public final class MarkerScope implements FreshStart {

    private volatile String name = "";
    private final Queue<PendingMarker> written = new ConcurrentLinkedQueue<>();

    @Override
    public Runnable beginTest(String transaction) {
        name = "test " + UUID.randomUUID();
        return () -> Stream.generate(written::poll).takeWhile(Objects::nonNull).forEach(PendingMarker::tryToDelete);
    }

    /** What stands in for the key prefix. */
    String name() {
        return name;
    }

    void add(PendingMarker marker) {
        written.add(marker);
    }
}

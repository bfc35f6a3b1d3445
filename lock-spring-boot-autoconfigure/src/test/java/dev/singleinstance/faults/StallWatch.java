package dev.singleinstance.faults;

import dev.singleinstance.faults.Event.Kind;

/** Notes when this JVM stands still. To a lease, SIGSTOP, a collector's pause and a busy machine are all the same. */
final class StallWatch implements AutoCloseable {

    private final Thread thread;

    StallWatch(Journal journal) {
        thread = new Thread(() -> watch(journal), "stall-watch");
        thread.setDaemon(true);
        thread.start();
    }

    private static void watch(Journal journal) {
        try {
            long before = System.nanoTime();
            while (true) {
                Thread.sleep(10);
                long now = System.nanoTime();
                if (now - before >= Timing.STALL.toNanos()) {
                    journal.write(Kind.STALLED, now, 0, before);
                }
                before = now;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() {
        thread.interrupt();
    }
}

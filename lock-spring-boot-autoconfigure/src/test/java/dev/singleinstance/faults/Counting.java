package dev.singleinstance.faults;

import dev.singleinstance.LockContext;
import dev.singleinstance.WithLock;
import java.io.IOException;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.scheduling.annotation.Scheduled;

/** Every instance queues for one lock to add to the fenced counter. It never asks whether its lease still holds. */
class Counting {

    private final FencedCounter counter;
    private final LockContext lock;

    Counting(Journal journal, LockContext lock) {
        this.counter = new FencedCounter(journal.dir());
        this.lock = lock;
    }

    @Scheduled(fixedDelay = 20)
    @WithLock(name = "counter", maxWait = "3s", interruptOnLoss = false)
    void addOne() throws IOException, InterruptedException {
        long token = lock.lease().fencingToken();
        long value = counter.read(token);
        // Now and then longer than a ttl, so that a holder that is cut off writes after its successor.
        Thread.sleep(ThreadLocalRandom.current().nextInt(10) == 0 ? 3_000 : 50);
        counter.write(token, value + 1);
    }
}

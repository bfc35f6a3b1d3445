package dev.singleinstance.faults;

import dev.singleinstance.WithLock;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.scheduling.annotation.Scheduled;

/** Every instance queues for one of a few permits, as for an API that takes only so many calls at once. */
class Calling {

    static final String API = "api";
    static final int PERMITS = 2;

    private final Witness witness;

    Calling(Witness witness) {
        this.witness = witness;
    }

    @Scheduled(fixedDelay = 20)
    @WithLock(name = API, permits = PERMITS, maxWait = "3s")
    void call() {
        witness.observeMember(API, UUID.randomUUID(), check -> {
            // Now and then longer than a ttl, so that faults find a holder to cut off.
            for (int left = ThreadLocalRandom.current().nextInt(10) == 0 ? 30 : 3; left > 0; left--) {
                Thread.sleep(100);
                check.run();
            }
        });
    }
}

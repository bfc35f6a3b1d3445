package dev.singleinstance.internal.job.run;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.TestJob;
import dev.singleinstance.testing.Wire;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** An instance with one job, on a manual clock. Its runs end at once. */
final class OneJobInstance {

    static final long TTL = 3_000;

    final Wire wire = new Wire();
    final List<Firing> ran = new ArrayList<>();
    final Core core;
    final TestJob job;
    private final Timekeeper clock;

    OneJobInstance(String name, LockStore store, Timekeeper clock) {
        this.clock = clock;
        core = Core.on(wire.to(store), clock, name);
        job = core.job("job", TTL).startingLateWith(firing -> clock.offload(() -> fire(firing)));
    }

    Firing firing(Trigger trigger, Instant tick) {
        return new Firing(trigger, tick);
    }

    /** A cron's firing for the present instant on this member's clock. */
    Firing cron() {
        return firing(Trigger.CRON, clock.now());
    }

    boolean fire(Firing firing) {
        Optional<Run> run = job.start(firing);
        run.ifPresent(started -> {
            ran.add(firing);
            TestJob.finish(started, null);
        });
        return run.isPresent();
    }

    /** Dies just before the first step of that name. */
    void dieAt(String fatal) {
        wire.decide(step -> {
            if (!step.equals(fatal)) {
                return Wire.Fate.DELIVERED;
            }
            wire.cut();
            return Wire.Fate.REQUEST_LOST;
        });
    }
}

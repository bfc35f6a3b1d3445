package dev.singleinstance.internal.job.run;

import dev.singleinstance.Lease;
import dev.singleinstance.faults.ModelJournal;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordCodec;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.ManualTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Holds a simulated fleet to the promises on what runs and what is owed, from what its methods did and what reached the store. */
final class Promises {
    private static final long SECOND = Duration.ofSeconds(1).toNanos();

    /** One execution of the job's method. */
    static final class Body {
        private SimulatedInstance jvm;
        private Lease lease;
        private Optional<Instant> tick;
        private long goingUntil = Long.MAX_VALUE;
        private long endedAt;
        private boolean ended;
        private boolean completed;
        private boolean failed;
        private Runnable end;
    }

    final List<String> broken = new ArrayList<>();
    int reruns;

    /** By tick, the runs that were handed over. */
    final Map<Instant, Set<String>> handOvers = new HashMap<>();

    int ticksOwedBehindADeadHolder;

    private final ManualTime world;
    private final MemoryStore store;
    private final JobSettings settings;
    private final ModelJournal journal = new ModelJournal();
    private final List<Body> bodies = new ArrayList<>();
    /** The ids under which each tick was written as started. An instance can die between that and the method. */
    private final NavigableMap<Instant, Set<String>> starts = new TreeMap<>();

    private final NavigableMap<Instant, Long> owedSince = new TreeMap<>();
    private final Map<Instant, Long> firstFired = new HashMap<>();
    private JobRecord stored = JobRecord.EMPTY;
    private String storedText;
    private long lastPaused = -SECOND;

    Promises(ManualTime world, MemoryStore store, JobSettings settings) {
        this.world = world;
        this.store = store;
        this.settings = settings;
    }

    void broken(String what) {
        broken.add(what + " at " + world.now() + "; the record is " + storedText);
    }

    void storeChanged() {
        String text = store.readRecord("job").join().orElse(null);
        if (Objects.equals(text, storedText)) {
            return;
        }
        JobRecord before = stored;
        storedText = text;
        stored = RecordCodec.decode(text);
        lastPaused = before.paused() || stored.paused() ? world.nanoTime() : lastPaused;
        // The one stated limit: a lock that stays busy past its ttl with no run counts as held by application code.
        before.waiting("cron")
                .filter(waiting -> waiting.behind().isEmpty()
                        && stored.waitingTicks().isEmpty()
                        && stored.running().isEmpty()
                        && store.isBusy("job").join()
                        && world.nanoTime() - firstFired.get(waiting.tick())
                                > settings.request().ttl().orElseThrow().toNanos())
                .ifPresent(waiting -> owedSince.remove(waiting.tick()));
        stored.runs().stream()
                .filter(run -> run.is(RecordedRun.Mark.HAND_OVER))
                .forEach(run -> handOvers
                        .computeIfAbsent(run.tick(), any -> new HashSet<>())
                        .add(run.id()));
        before.lastScheduled()
                .filter(run -> run.is(RecordedRun.Mark.HAND_OVER) && run.wasCutOff())
                .ifPresent(handed -> check(
                        stored.lastScheduled()
                                .filter(run -> run.tick().isAfter(handed.tick()))
                                .isEmpty(),
                        "8: a hand-over was overtaken"));
        stored.running().map(RecordedRun::tick).ifPresent(tick -> {
            boolean fresh = starts.computeIfAbsent(tick, any -> new HashSet<>())
                    .add(stored.runs().get(0).id());
            check(!fresh || !before.paused(), "a paused job started");
        });
    }

    /** A tick is owed if its instance stays well for a second, and no live run or pause is in its way. */
    void fired(SimulatedInstance jvm, Instant tick) {
        long firedAt = world.nanoTime();
        firstFired.putIfAbsent(tick, firedAt);
        boolean behindADeadHolder = store.isBusy("job").join();
        world.schedule(Duration.ofSeconds(1), () -> {
            if (!jvm.wasTroubledSince(firedAt)
                    && !stored.paused()
                    && bodies.stream().allMatch(body -> body.goingUntil < firedAt)) {
                owedSince.putIfAbsent(tick, firedAt);
                ticksOwedBehindADeadHolder += behindADeadHolder && !starts.containsKey(tick) ? 1 : 0;
            }
        });
    }

    Body began(SimulatedInstance jvm, Firing firing, Lease lease) {
        check(
                store.isBusy("job").join()
                        && stored.running()
                                .filter(run -> run.id().equals(firing.id))
                                .isPresent(),
                "4: a run began that the store knows nothing of");

        firing.tick().ifPresent(tick -> {
            List<Body> same = bodies.stream()
                    .filter(body -> body.tick.equals(firing.tick()))
                    .toList();
            check(
                    same.size() - handOvers.getOrDefault(tick, Set.of()).size()
                            <= settings.reruns() + settings.retries(),
                    "2: " + tick + " started too often");
            check(
                    starts.tailMap(tick, false).keySet().stream().allMatch(this::wasGivenBack),
                    "2: " + tick + " started after a newer tick");
            check(
                    same.stream()
                            .noneMatch(body -> body.completed
                                    && !body.failed
                                    && !body.jvm.wasTroubledSince(body.goingUntil - SECOND * 10)),
                    "2: " + tick + " started again after it had succeeded");
            reruns += same.isEmpty() ? 0 : 1;
        });
        Body body = new Body();
        body.jvm = jvm;
        body.lease = lease;
        body.tick = firing.tick();
        body.end = journal.began(
                "job", firing, 0, firing.attempt(), lease, () -> jvm.wasTroubledSince(world.nanoTime() - 1));
        bodies.add(body);
        return body;
    }

    /** Whether its method never began, and the record no longer has it as started. */
    private boolean wasGivenBack(Instant tick) {
        return tick.isAfter(stored.progressOf(Trigger.CRON))
                && bodies.stream().noneMatch(body -> body.tick.equals(Optional.of(tick)));
    }

    /** False if it has ended already. A run stays in the way until its outcome can have been written. */
    boolean ends(Body body, boolean fails) {
        if (body.ended) {
            return false;
        }
        long now = world.nanoTime();
        body.ended = true;
        body.end.run();
        body.failed = fails;
        body.endedAt = now;
        body.completed = body.lease.isHeld();
        body.goingUntil = now + (body.completed ? SECOND / 5 : 0);
        world.schedule(Duration.ofMillis(200), () -> {
            if (body.completed && body.jvm.wasTroubledSince(now)) {
                body.goingUntil = now + 10 * SECOND;
            }
        });
        return true;
    }

    void crashed(SimulatedInstance jvm) {
        bodies.stream()
                .filter(body -> body.jvm.equals(jvm) && !body.ended)
                .forEach(body -> body.goingUntil = world.nanoTime());
    }

    void checkNothingIsOwed(Instant lastTick) {
        journal.violations().forEach(this::broken);
        owedSince.forEach((tick, since) -> check(
                starts.ceilingKey(tick) != null || lastPaused >= since, "5: " + tick + " fired and never started"));
        if (!settings.catchUpWithin().isZero()
                && !settings.keepsBacklog()
                && lastPaused < 0
                && stored.since().isBefore(lastTick)
                && stored.runs().stream()
                        .allMatch(run -> Objects.requireNonNullElse(run.end(), run.start())
                                .isBefore(lastTick))) {
            check(starts.containsKey(lastTick), "5: " + lastTick + " was not caught up");
        }
        if (settings.keepsBacklog()) {
            for (Instant tick = lastTick; tick.isAfter(stored.backlog().from()); tick = tick.minusSeconds(10)) {
                check(starts.containsKey(tick), "5: " + tick + " was left out of the backlog");
            }
        }
        // Under a backlog every tick gets all its attempts. Otherwise a newer tick may overtake them.
        for (Instant tick : settings.keepsBacklog() || starts.isEmpty() ? starts.keySet() : Set.of(starts.lastKey())) {
            if (lastPaused >= 0 && tick.minusNanos(1).equals(stored.progressOf(Trigger.CRON))) {
                // Its start was given back, and a pause drops a tick that waits.
                continue;
            }
            List<Body> same = bodies.stream()
                    .filter(body -> body.completed && body.tick.equals(Optional.of(tick)))
                    .toList();
            long unrecorded = same.stream()
                    .filter(body -> body.goingUntil - body.endedAt > SECOND)
                    .count();
            check(
                    same.stream().anyMatch(body -> !body.failed)
                            || same.size() > settings.retries()
                            || starts.get(tick).size()
                                            - handOvers
                                                    .getOrDefault(tick, Set.of())
                                                    .size()
                                            - same.size()
                                            + unrecorded
                                    > settings.reruns(),
                    "5: " + tick + " was neither done nor given all its attempts");
        }
        check(stored.running().isEmpty() && !store.isBusy("job").join(), "a run or a lock was left");
    }

    private void check(boolean kept, String otherwise) {
        if (!kept) {
            broken(otherwise);
        }
    }
}

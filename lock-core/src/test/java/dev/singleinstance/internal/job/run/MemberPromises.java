package dev.singleinstance.internal.job.run;

import dev.singleinstance.CatchUp;
import dev.singleinstance.faults.ModelJournal;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordCodec;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.memory.MemoryStore;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** Watches the runs and the store of {@link SimulatedMembers}, and notes each promise that is broken. */
final class MemberPromises {

    static final String KEYED = "keyed";
    static final String SHARDED = "sharded";

    /** One execution of the method. The key is null in the sharded job, and the tick in a direct call. */
    record Body(String key, Instant tick, int shard, int shards, int attempt, Runnable end) {}

    final List<String> broken = new ArrayList<>();
    final List<Body> begun = new ArrayList<>();
    private final ModelJournal journal = new ModelJournal();
    private final List<Body> succeeded = new ArrayList<>();
    private final MemoryStore store;
    private final Map<Instant, Integer> claims = new TreeMap<>();
    private final Set<String> calledOff = new HashSet<>();
    private final Set<String> shardsStarted = new HashSet<>();
    private final Map<String, Optional<String>> texts = new HashMap<>();
    private final Map<String, JobRecord> seen = new HashMap<>();

    /** By key, how often it has been unscheduled. A key that is scheduled anew remembers no tick. */
    private final Map<String, Integer> generations = new HashMap<>();

    private final Map<String, Integer> generationOfRun = new HashMap<>();

    MemberPromises(MemoryStore store) {
        this.store = store;
    }

    Body began(SimulatedInstance jvm, Run run) {
        Firing firing = run.firing();
        JobId id = run.id();
        int life = generationOfRun.getOrDefault(firing.id, 0);
        Runnable end = journal.began(
                id.job() + "/" + (id.isKey() ? id.member() : id.shard()),
                firing,
                id.shard(),
                1000 * life + firing.attempt(),
                run.lease(),
                () -> jvm.wasTroubledSince(jvm.nanoTime() - 1));
        Body body = new Body(
                id.key().orElse(null),
                firing.tick().orElse(null),
                firing.shard(),
                firing.shards(),
                firing.attempt(),
                end);
        check(
                body.key != null || body.tick == null || body.shards == claims.getOrDefault(body.tick, 1),
                "another count",
                body);
        begun.add(body);

        return body;
    }

    void ended(Body body, boolean failed) {
        body.end.run();
        if (!failed) {
            succeeded.add(body);
        }
    }

    void storeChanged() {
        for (String key : List.of("a", "b", "c")) {
            onChange(JobId.key(KEYED, key).name(), (before, after) -> {
                if (!after.runs().isEmpty()
                        && !before.runs().isEmpty()
                        && !Objects.equals(before.schedule(), after.schedule())) {
                    // No run changes its own schedule here, so this wins over a one-off that has begun.
                    before.lastScheduled()
                            .filter(run -> run.is(RecordedRun.Mark.ONE_OFF))
                            .ifPresent(run -> calledOff.add(seriesOf(run)));
                }
                after.running()
                        .filter(run -> !generationOfRun.containsKey(run.id()))
                        .ifPresent(run -> check(
                                !calledOff.contains(seriesOf(run)),
                                "a one-off was repeated after another schedule",
                                key));
                if (after.schedule() == null && before.schedule() != null) {
                    generations.merge(key, 1, Integer::sum);
                }
                after.running()
                        .filter(run -> generationOfRun.putIfAbsent(run.id(), generations.getOrDefault(key, 0)) == null)
                        .ifPresent(run ->
                                check(run.isDirect() || before.schedule() != null, "started without a schedule", key));
            });
        }
        for (int i = 0; i < 4; i++) {
            int shard = i;
            onChange(
                    JobId.shard(SHARDED, shard).name(),
                    (before, after) -> after.running().ifPresent(run -> shardsStarted.add(run.tick() + "/" + shard)));
        }
        onChange(SHARDED, (before, after) -> {
            if (after.shards() != null && !after.shards().isSameAs(before.shards())) {
                check(claims.put(after.shards().run().tick(), after.shards().count()) == null, "claimed twice", after);
            }
            if (before.shards() != null
                    && after.shards() == null
                    && !Objects.equals(after.lastSuccess(), before.lastSuccess())) {
                check(hasSucceeded(before.shards().run().tick()), "a success without all shards", after);
            }
        });
    }

    void checkNothingIsOwed(CatchUp catchUp, Instant lastTick, Instant lately) {
        broken.addAll(journal.violations());
        claims.forEach((tick, count) -> {
            check(
                    IntStream.range(0, count).allMatch(shard -> shardsStarted.contains(tick + "/" + shard)),
                    "a shard was skipped",
                    tick);
            check(
                    hasSucceeded(tick) || (catchUp == CatchUp.NEWEST && !tick.equals(lastTick)),
                    "a tick was left undone",
                    tick);
        });
        check(read(SHARDED).shards() == null, "a tick is still open", read(SHARDED));
        check(succeeded.stream().anyMatch(body -> "once".equals(body.key)), "the once never succeeded", "");
        check(
                succeeded.stream()
                        .anyMatch(body -> "a".equals(body.key) && body.tick != null && body.tick.isAfter(lately)),
                "a key has stopped",
                "");
        check(read(JobId.key(KEYED, "b").name()).equals(JobRecord.EMPTY), "an unscheduled key has a record", "");
        List<String> listed = store.listKeys(KEYED, false, "", 10).join();
        check(
                listed.contains("a") && !listed.contains("b") && !listed.contains("once"),
                "wrong keys are listed",
                listed);
    }

    private static String seriesOf(RecordedRun run) {
        return run.attempt() == 1 ? run.id() : run.earlier().firstId();
    }

    private boolean hasSucceeded(Instant tick) {
        return succeeded.stream()
                        .filter(body -> body.key == null && tick.equals(body.tick))
                        .map(Body::shard)
                        .distinct()
                        .count()
                == claims.get(tick);
    }

    private void onChange(String name, BiConsumer<JobRecord, JobRecord> action) {
        JobRecord before = seen.computeIfAbsent(name, none -> JobRecord.EMPTY);
        Optional<String> text = store.readRecord(name).join();
        if (!text.equals(texts.put(name, text)) && !before.equals(read(name))) {
            seen.put(name, read(name));
            action.accept(before, seen.get(name));
        }
    }

    private JobRecord read(String name) {
        return store.readRecord(name).join().map(RecordCodec::decode).orElseGet(() -> JobRecord.EMPTY);
    }

    private void check(boolean kept, String promise, Object about) {
        if (!kept) {
            broken.add(promise + ": " + about);
        }
    }
}

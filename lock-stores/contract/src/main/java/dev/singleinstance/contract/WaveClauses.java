package dev.singleinstance.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.internal.store.WaveStore.KeyWrite;
import dev.singleinstance.internal.store.WaveStore.Move;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A wave changes a key's lock and its record together, or neither. A store without waves changes nothing. */
interface WaveClauses extends TwoInstances {

    private JobId newKey(String job, String key) {
        JobId id = JobId.key(job, key);
        assertThat(first().store()
                        .writeMember(id, null, "idle", listing(0), false)
                        .join())
                .isTrue();
        return id;
    }

    private static Listing listing(int due) {
        return new Listing(Optional.of(Instant.ofEpochSecond(due)), true, due == 2);
    }

    private Move start(JobId key, String expected) {
        Claim claim = new Claim(key.name(), LockRequest.exclusive(key.job()), Duration.ofSeconds(30), "test");
        return new Move(claim, true, new KeyWrite(key, expected, "running", listing(1)));
    }

    private Move end(Move start, String expected, @Nullable String next) {
        return new Move(start.claim(), false, new KeyWrite(start.write().key(), expected, next, listing(2)));
    }

    private String stateOf(JobId key) {
        LockStore store = second().store();
        return store.readRecord(key.name()).join().orElse("gone")
                + (store.isBusy(key.name()).join() ? ", locked" : "");
    }

    @Clause
    default void aWaveStartsOnlyKeysThatAreFreeAndUnchanged() {
        String job = freshName();
        boolean waves = first().store().hasWaves();
        JobId free = newKey(job, "free {%}");
        JobId changed = newKey(job, "changed");
        JobId taken = newKey(job, "taken");
        assertThat(second().store().acquire(start(taken, "").claim()).join()).isTrue();
        Move winner = start(free, "idle");

        assertThat(first().store()
                        .wave(List.of(winner, start(free, "idle"), start(changed, "older"), start(taken, "idle")))
                        .join())
                .containsExactly(waves, false, false, false);

        assertThat(Stream.of(free, changed, taken).map(this::stateOf))
                .containsExactly(waves ? "running, locked" : "idle", "idle", "idle, locked");
        assertThat(first().store().renew(winner.claim()).join()).isEqualTo(waves);
    }

    @Clause
    default void aWaveEndsOnlyRunsThatStillHaveTheirLockAndRecord() {
        LockStore store = first().store();
        String job = freshName();
        List<JobId> keys = Stream.of("done", "spent", "changed", "evicted")
                .map(key -> newKey(job, key))
                .toList();
        List<Move> starts = keys.stream().map(key -> start(key, "idle")).toList();
        assertThat(store.wave(starts).join()).containsOnly(store.hasWaves());
        if (!store.hasWaves()) {
            return;
        }
        store.appendHistory(keys.get(1).name(), "entry", 5).join();
        String evicted = keys.get(3).name();
        second().store()
                .evict(evicted, store.inspect(evicted).join().holders().get(0).digest())
                .join();
        assertThat(second().store().acquire(start(keys.get(3), "").claim()).join())
                .isTrue();

        assertThat(store.wave(List.of(
                                end(starts.get(0), "running", "ran"),
                                end(starts.get(1), "running", null),
                                end(starts.get(2), "older", "ran"),
                                end(starts.get(3), "running", "ran")))
                        .join())
                .containsExactly(true, true, false, false);

        assertThat(keys.stream().map(this::stateOf))
                .containsExactly("ran", "gone", "running, locked", "running, locked");
        assertThat(store.readHistory(keys.get(1).name(), 5).join()).contains(List.of());
        assertThat(store.listKeys(job, true, "", 9).join()).containsExactly("done");
        assertThat(store.takeDue(job, JobId.Kind.KEY, Instant.ofEpochSecond(1), 9, Instant.ofEpochSecond(9))
                        .join()
                        .records())
                .containsOnlyKeys("changed", "evicted");
    }
}

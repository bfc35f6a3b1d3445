package dev.singleinstance.internal.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The part of a {@link LockStore} that starts and ends the runs of many keys in one call, a <i>wave</i>. It only saves
 * work: whatever a wave leaves undone is then done with the ordinary operations.
 */
public interface WaveStore {

    /** The most moves in one wave, so that its size cannot make it time out. */
    int LARGEST_WAVE = 100;

    /**
     * A conditional change of a key's record.
     *
     * @param next null to delete the record
     */
    record KeyWrite(JobId key, String expected, @Nullable String next, MemberStore.Listing listing) {}

    /**
     * A write together with a change of the key's lock. Both take effect, or neither.
     *
     * @param starts whether it grants the claim, which needs a lock that nobody holds or waits for. If not, it releases
     *     the claim, which must be alone on its lock
     */
    record Move(Claim claim, boolean starts, KeyWrite write) {}

    /** No I/O. */
    default boolean hasWaves() {
        return false;
    }

    /** Says of each move whether it took effect. They are for keys of one job, and may name a key twice. */
    default CompletableFuture<List<Boolean>> wave(List<Move> moves) {
        return completedFuture(Collections.nCopies(moves.size(), false));
    }
}

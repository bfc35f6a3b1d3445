package dev.singleinstance.internal.job.run;

import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.WaveStore;
import java.util.Optional;

/** Gives the memory store the moves of a wave. */
final class MemoryWaves {

    private MemoryWaves() {}

    /** Atomic, since the simulation has one thread. */
    static boolean make(WaveStore.Move move, LockStore store) {
        WaveStore.KeyWrite write = move.write();
        if (!store.readRecord(write.key().name()).join().equals(Optional.of(write.expected()))
                || !(move.starts() ? store.acquire(move.claim()) : store.renew(move.claim())).join()) {
            return false;
        }
        if (write.next() == null) {
            store.deleteMember(write.key(), write.expected()).join();
        } else {
            store.writeMember(write.key(), write.expected(), write.next(), write.listing(), move.starts())
                    .join();
        }
        if (!move.starts()) {
            store.release(move.claim()).join();
        }
        return true;
    }
}

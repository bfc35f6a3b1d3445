package dev.singleinstance.internal.store.etcd;

import dev.singleinstance.LockMode;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.Scope;
import io.etcd.jetcd.api.KeyValue;
import io.etcd.jetcd.api.RangeResponse;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The claims on one lock at one revision, in order of arrival. A claim's turn has come when none before it conflicts. */
record ClaimQueue(List<Entry> entries, long revision) {

    private static final Comparator<Entry> BY_ARRIVAL = Comparator.comparingLong(Entry::arrival);

    /** A key, whose value is the claim's mode, range and token. */
    record Entry(String key, long arrival, long lastWrite, long lease, Scope scope, String token) {

        static String valueOf(Claim claim) {
            Scope scope = claim.scope();
            return scope.mode() + " " + scope.from() + " " + scope.to() + " " + claim.token();
        }

        static Entry of(KeyValue stored) {
            String[] words = stored.getValue().toStringUtf8().split(" ", 4);

            return new Entry(
                    stored.getKey().toStringUtf8(),
                    stored.getCreateRevision(),
                    stored.getModRevision(),
                    stored.getLease(),
                    new Scope(LockMode.valueOf(words[0]), Long.parseLong(words[1]), Long.parseLong(words[2])),
                    words[3]);
        }
    }

    static ClaimQueue of(RangeResponse reply) {
        return new ClaimQueue(
                reply.getKvsList().stream().map(Entry::of).sorted(BY_ARRIVAL).toList(),
                reply.getHeader().getRevision());
    }

    Optional<Entry> entryOf(Claim claim) {
        return entries.stream()
                .filter(entry -> entry.token().equals(claim.token()))
                .findAny();
    }

    /** The last of those in the claim's way, so that each release wakes as few as it can. A newcomer stands at the end. */
    Optional<Entry> blockerOf(Claim claim) {
        return blockerBefore(
                entryOf(claim)
                        .map(own -> Collections.binarySearch(entries, own, BY_ARRIVAL))
                        .orElse(entries.size()),
                claim.scope());
    }

    List<Entry> holders() {
        return IntStream.range(0, entries.size())
                .filter(i -> blockerBefore(i, entries.get(i).scope()).isEmpty())
                .mapToObj(entries::get)
                .toList();
    }

    boolean isFull() {
        return entries.size() >= LockStore.MAX_WAITERS
                && entries.size() - holders().size() >= LockStore.MAX_WAITERS;
    }

    private Optional<Entry> blockerBefore(int position, Scope scope) {
        for (int i = position - 1; i >= 0; i--) {
            if (scope.conflictsWith(entries.get(i).scope())) {
                return Optional.of(entries.get(i));
            }
        }
        return Optional.empty();
    }
}

package dev.singleinstance.internal.store;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The part of a {@link LockStore} that looks at locks and records from outside, and lets an operator take them away. */
public interface InspectionStore {

    /** Whether an exclusive claim on the whole name would be refused now. Changes nothing. */
    CompletableFuture<Boolean> isBusy(String name);

    /** The names of held locks. It may stop once it has more than the limit. */
    CompletableFuture<LockNames> lockNames(int limit);

    CompletableFuture<LockState> inspect(String name);

    /** What the holders and waiters of the lock have claimed. A waiter may be taken to want all of it. */
    default CompletableFuture<List<Scope>> claimedScopes(String name) {
        return inspect(name)
                .thenApply(lock -> Stream.concat(
                                lock.holders().stream().map(LockState.Holder::scope),
                                lock.waiting().stream().map(instance -> Scope.ALL))
                        .toList());
    }

    /** Ends the grant that has this digest, and lets waiters move up. */
    CompletableFuture<Boolean> evict(String name, String digest);

    /** The names of the jobs that have a record. It may stop once it has more than the limit. */
    CompletableFuture<LockNames> recordNames(int limit);

    /** A shell command that deletes a job's record and history. Empty if they do not outlive the application. */
    default Optional<String> commandToDelete(String job) {
        return Optional.empty();
    }

    /** Text as one word of a POSIX shell. */
    static String shellWord(String text) {
        return "'" + text.replace("'", "'\\''") + "'";
    }
}

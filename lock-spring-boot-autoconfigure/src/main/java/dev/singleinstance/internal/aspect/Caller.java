package dev.singleinstance.internal.aspect;

import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.job.run.Firing;
import java.util.Optional;

/** The guarded calls and transactions that a call is made from. */
interface Caller {

    Caller THREAD = new Caller() {
        @Override
        public Optional<Hold> reenter(LockManager locks, LockRequest request) {
            return ThreadHold.reenter(locks, request);
        }

        @Override
        public Optional<Firing> firing() {
            return GuardedCall.current().flatMap(CallContext::firing);
        }
    };

    /** The hold that now counts the call as a user, or empty if the call must take the lock. */
    Optional<Hold> reenter(LockManager locks, LockRequest request);

    /** Undoes {@link #reenter} for a call that has not got all its locks, and is about to leave the hold. */
    default void giveBack(Hold hold) {}

    /** That of the innermost job. */
    Optional<Firing> firing();
}

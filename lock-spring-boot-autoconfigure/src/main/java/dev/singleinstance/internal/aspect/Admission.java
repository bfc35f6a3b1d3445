package dev.singleinstance.internal.aspect;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Gets a call its lock without blocking. A reactive method's is asked once for each subscription. */
interface Admission {

    /**
     * Empty if the call is skipped. It may complete on the store's thread, so no code of the user's may follow directly.
     *
     * @param giveUp ends a wait for the lock. A call that is admitted all the same must still be finished
     */
    CompletableFuture<Optional<CallContext>> admit(Caller around, CompletableFuture<?> giveUp);
}

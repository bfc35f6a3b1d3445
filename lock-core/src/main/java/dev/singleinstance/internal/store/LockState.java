package dev.singleinstance.internal.store;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A lock as an operator sees it. It holds no owner token. */
public record LockState(List<Holder> holders, long waiters) {

    /** The most holders that are listed for one lock. */
    public static final int MAX_HOLDERS = 100;

    /**
     * One grant.
     *
     * @param instance empty if the holder is another program
     * @param timeLeft negative if the key never expires
     * @param digest stands for this grant and no other, and cannot be turned back into its token
     */
    public record Holder(Optional<String> instance, Scope scope, Duration timeLeft, String digest) {

        public static Holder of(String token, Scope scope, Duration timeLeft) {
            return new Holder(TokenFormat.instanceOf(token), scope, timeLeft, TokenFormat.digestOf(token));
        }
    }
}

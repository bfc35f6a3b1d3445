package dev.singleinstance.internal.store;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A lock as an operator sees it. It holds no owner token.
 *
 * @param waiting the instances of up to {@link #MAX_LISTED} waiters, each once
 */
public record LockState(List<Holder> holders, long waiters, List<String> waiting) {

    /** The most holders, and the most waiters, that are looked at for one lock. All of its permits fit. */
    public static final int MAX_LISTED = Scope.MAX_PERMITS;

    public static final LockState FREE = new LockState(List.of(), 0, List.of());

    public static LockState of(List<Holder> holders, long waiters, Stream<String> waitingTokens) {
        return new LockState(
                holders,
                waiters,
                waitingTokens
                        .limit(MAX_LISTED)
                        .flatMap(token -> TokenFormat.instanceOf(token).stream())
                        .distinct()
                        .toList());
    }

    /** With the requests that wait for one of its permits. The holder of the door is the first of them. */
    public LockState with(LockState door) {
        return new LockState(
                holders,
                waiters + door.holders.size() + door.waiters,
                Stream.of(
                                waiting.stream(),
                                door.holders.stream().flatMap(holder -> holder.instance().stream()),
                                door.waiting.stream())
                        .flatMap(instances -> instances)
                        .distinct()
                        .toList());
    }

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

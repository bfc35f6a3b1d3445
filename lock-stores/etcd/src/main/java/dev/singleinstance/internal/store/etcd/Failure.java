package dev.singleinstance.internal.store.etcd;

import io.grpc.Status;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * What a failed call means. etcd's own words come first, and the gRPC code second: one code serves many errors, codes
 * change between releases, and etcd's gRPC proxy turns most into {@code UNKNOWN}.
 */
enum Failure {
    LEASE_EXISTS("lease already exists"),
    NO_SUCH_LEASE("requested lease not found"),
    AUTHENTICATION_IS_OFF("authentication is not enabled"),

    /** The token has expired, is older than a change of roles, or is missing. The call had no effect. */
    NEEDS_LOGIN(
            "invalid auth token", "revision of auth store is old", "revision in header is old", "user name is empty"),

    /** The user's roles do not cover the key. */
    DENIED("permission denied"),
    /** Every member would say the same. */
    REFUSED("database space exceeded", "too many requests", "request is too large"),

    /** The member works, but its answer cannot be relied on. */
    INCONCLUSIVE,

    /** Another member may do better. This one is down, has no leader, or is a learner, which does not serve yet. */
    WRONG_MEMBER;

    private static final Set<Status.Code> REFUSALS = Set.of(
            Status.Code.UNAUTHENTICATED,
            Status.Code.PERMISSION_DENIED,
            Status.Code.INVALID_ARGUMENT,
            Status.Code.RESOURCE_EXHAUSTED);

    @SuppressWarnings("ImmutableEnumChecker") // It comes from List.of.
    private final List<String> wordings;

    Failure(String... wordings) {
        this.wordings = List.of(wordings);
    }

    static Failure of(Throwable failure) {
        Status status = Status.fromThrowable(failure);
        String words = Objects.requireNonNullElse(status.getDescription(), "");
        for (Failure kind : values()) {
            if (kind.wordings.stream().anyMatch(words::endsWith)) {
                return kind;
            }
        }
        if (status.getCode() == Status.Code.ABORTED) {
            return INCONCLUSIVE;
        }
        return REFUSALS.contains(status.getCode()) ? REFUSED : WRONG_MEMBER;
    }

    static RuntimeException inconclusive(String why) {
        return Status.ABORTED.withDescription(why).asRuntimeException();
    }

    /** Turns this kind of failure into an answer. */
    <T> CompletableFuture<T> recover(CompletableFuture<T> call, Supplier<CompletableFuture<T>> instead) {
        return call.exceptionallyCompose(
                failure -> of(failure) == this ? instead.get() : CompletableFuture.failedFuture(failure));
    }
}

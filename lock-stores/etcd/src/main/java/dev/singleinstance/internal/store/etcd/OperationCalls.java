package dev.singleinstance.internal.store.etcd;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.store.RefusedException;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;

/** The calls of one store operation, all to one member. Once the caller has given up on the operation, it makes no more. */
final class OperationCalls {

    /** More than one, since a new token is outdated at once if an administrator is in the middle of changing roles. */
    private static final int LOGINS_PER_CALL = 2;

    private final EtcdConnection member;

    private final CompletableFuture<?> result;

    private volatile Optional<String> lastToken = Optional.empty();

    private OperationCalls(EtcdConnection member, CompletableFuture<?> result) {
        this.member = member;
        this.result = result;
    }

    static <T> CompletableFuture<T> run(
            EndpointRotation members, Function<OperationCalls, CompletableFuture<T>> calls) {
        EtcdConnection member = members.current();
        long startedAt = System.nanoTime();
        CompletableFuture<T> result = new CompletableFuture<>();
        OperationCalls operation = new OperationCalls(member, result);
        var unusedCalls = calls.apply(operation).whenComplete((value, failure) -> {
            if (failure == null || result.isCancelled()) {
                // Our own cancellation says nothing about the member.
                result.complete(value);
                return;
            }
            // Before the caller hears of it, so that its repeat goes over a new connection.
            Failure kind = Failure.of(failure);
            boolean refused = kind == Failure.REFUSED || kind == Failure.DENIED || kind == Failure.NEEDS_LOGIN;
            if (refused) {
                member.silence().replied();
                members.reconnect(member, false);
            } else if (kind != Failure.INCONCLUSIVE) {
                members.reconnect(member, true);
            }
            String advice = kind == Failure.NEEDS_LOGIN ? "; check lock.etcd.username and lock.etcd.password" : "";
            result.completeExceptionally(
                    refused ? new RefusedException(Status.fromThrowable(failure).getDescription() + advice) : failure);
        });
        var unusedCancel = result.whenComplete((value, failure) -> {
            if (result.isCancelled()) {
                members.gaveUpOn(member, startedAt);
            }
        });
        return result;
    }

    <Q, A> CompletableFuture<A> call(MethodDescriptor<Q, A> method, Q request) {
        return call(method, request, member.login(), LOGINS_PER_CALL);
    }

    /** A stream that outlives the operation. To be opened after a call has succeeded, whose token it uses. */
    <Q, A> CompletableFuture<A> stream(MethodDescriptor<Q, A> method, Q request, Predicate<A> wanted) {
        return member.stream(method, request, lastToken, wanted);
    }

    /** Repeats the one call that lacked a valid token, since a whole operation cannot always be repeated. */
    private <Q, A> CompletableFuture<A> call(
            MethodDescriptor<Q, A> method, Q request, CompletableFuture<Optional<String>> login, int loginsLeft) {
        return login.thenCompose(token -> {
            if (result.isDone()) {
                return failedFuture(new CancellationException());
            }
            lastToken = token;
            CompletableFuture<A> reply = member.call(method, request, token);
            var unused = result.whenComplete((value, failure) -> reply.cancel(false));
            return loginsLeft == 0
                    ? reply
                    : Failure.NEEDS_LOGIN.recover(
                            reply, () -> call(method, request, member.loginAfter(login), loginsLeft - 1));
        });
    }
}

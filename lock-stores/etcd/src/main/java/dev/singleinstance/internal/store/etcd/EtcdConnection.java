package dev.singleinstance.internal.store.etcd;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.internal.store.SilenceDetector;
import io.etcd.jetcd.api.AuthGrpc;
import io.etcd.jetcd.api.AuthenticateRequest;
import io.etcd.jetcd.api.LeaseKeepAliveResponse;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ConnectivityState;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import java.net.URI;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;

/**
 * One connection to one etcd member. It uses jetcd's generated calls and not its client, which retries by itself, cannot
 * cancel a call and keeps sending to a member that has stopped answering.
 */
final class EtcdConnection {

    private static final Metadata.Key<String> TOKEN = Metadata.Key.of("token", Metadata.ASCII_STRING_MARSHALLER);
    private static final Metadata.Key<String> NEEDS_LEADER =
            Metadata.Key.of("hasleader", Metadata.ASCII_STRING_MARSHALLER);
    private static final int MAX_REPLY_BYTES = 64 << 20;

    private final SilenceDetector silence = new SilenceDetector();
    private final URI endpoint;
    private final ManagedChannel channel;
    private final EtcdSettings settings;
    private final AtomicReference<CompletableFuture<Optional<String>>> login = new AtomicReference<>();

    EtcdConnection(URI endpoint, EtcdSettings settings, SilenceDetector cluster) {
        this.endpoint = endpoint;
        this.settings = settings;
        silence.reportRepliesTo(cluster);
        NettyChannelBuilder builder = NettyChannelBuilder.forAddress(endpoint.getHost(), endpoint.getPort())
                .directExecutor()
                .disableRetry()
                .maxInboundMessageSize(MAX_REPLY_BYTES)
                // A firewall may drop an idle connection in silence, and etcd refuses pings on one.
                .idleTimeout(1, TimeUnit.MINUTES);
        if (endpoint.getScheme().equals("http")) {
            builder.usePlaintext();
        } else {
            settings.tls().ifPresent(builder::sslContext);
        }
        channel = builder.build();
        channel.getState(true);
        login.set(authenticate());
    }

    /** The token for further calls, if etcd asks for one. */
    CompletableFuture<Optional<String>> login() {
        return requireNonNull(login.get());
    }

    /** Replaces a login that etcd has rejected. All calls that find out together share the new one. */
    CompletableFuture<Optional<String>> loginAfter(CompletableFuture<Optional<String>> rejected) {
        CompletableFuture<Boolean> chosen = new CompletableFuture<>();
        if (login.compareAndSet(rejected, chosen.thenCompose(go -> authenticate()))) {
            chosen.complete(true);
        }
        return login();
    }

    /** The first reply. Cancelling the future cancels the call. */
    <Q, A> CompletableFuture<A> call(MethodDescriptor<Q, A> method, Q request, Optional<String> token) {
        return open(method, request, token, reply -> true, true);
    }

    /** The first reply on a stream that passes the test. */
    <Q, A> CompletableFuture<A> stream(
            MethodDescriptor<Q, A> method, Q request, Optional<String> token, Predicate<A> wanted) {
        return open(method, request, token, wanted, false);
    }

    URI endpoint() {
        return endpoint;
    }

    SilenceDetector silence() {
        return silence;
    }

    boolean isReady() {
        return login().isDone() && channel.getState(false) == ConnectivityState.READY;
    }

    void close() {
        channel.shutdownNow();
    }

    /** Blocks until the socket has closed, which gRPC does on a thread of its own. */
    void awaitClosed() {
        try {
            var unused = channel.awaitTermination(1, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** No token while authentication is off. Once it is on, etcd rejects a call, and that leads here again. */
    private CompletableFuture<Optional<String>> authenticate() {
        if (settings.user().isEmpty()) {
            return completedFuture(Optional.empty());
        }
        AuthenticateRequest request = AuthenticateRequest.newBuilder()
                .setName(settings.user())
                .setPassword(settings.password())
                .build();
        return Failure.AUTHENTICATION_IS_OFF.recover(
                call(AuthGrpc.getAuthenticateMethod(), request, Optional.empty())
                        .thenApply(reply -> Optional.of(reply.getToken())),
                () -> completedFuture(Optional.empty()));
    }

    private <Q, A> CompletableFuture<A> open(
            MethodDescriptor<Q, A> method, Q request, Optional<String> token, Predicate<A> wanted, boolean single) {
        Metadata headers = new Metadata();
        // A member that is cut off from its peers then fails at once.
        headers.put(NEEDS_LEADER, "true");
        token.ifPresent(value -> headers.put(TOKEN, value));
        CompletableFuture<A> answer = new CompletableFuture<>();
        // The root context, or the deadline of a gRPC request that the application is serving would apply.
        ClientCall<Q, A> call = inRootContext(method);
        call.start(
                new ClientCall.Listener<>() {
                    @Override
                    public void onMessage(A reply) {
                        // A member that is cut off from its peers can go on answering keep-alives.
                        if (!(reply instanceof LeaseKeepAliveResponse)) {
                            silence.replied();
                        }
                        if (wanted.test(reply)) {
                            answer.complete(reply);
                        }
                    }

                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        if (!answer.isDone()) {
                            answer.completeExceptionally(
                                    (status.isOk() ? Status.UNAVAILABLE : status).asRuntimeException());
                        }
                    }
                },
                headers);
        call.request(Integer.MAX_VALUE);
        call.sendMessage(request);
        boolean unary = method.getType().clientSendsOneMessage();
        if (unary) {
            call.halfClose();
        }
        CompletableFuture<A> result = answer.thenApply(reply -> {
            // Not before the reply: etcd's gRPC proxy cancels a stream as soon as the client has ended its half.
            if (single && !unary) {
                call.halfClose();
            }
            return reply;
        });
        var unused = result.whenComplete((reply, failure) -> {
            if (!single || result.isCancelled()) {
                call.cancel("no longer needed", null);
            }
        });
        return result;
    }

    private <Q, A> ClientCall<Q, A> inRootContext(MethodDescriptor<Q, A> method) {
        Context previous = Context.ROOT.attach();
        try {
            return channel.newCall(method, CallOptions.DEFAULT);
        } finally {
            Context.ROOT.detach(previous);
        }
    }
}

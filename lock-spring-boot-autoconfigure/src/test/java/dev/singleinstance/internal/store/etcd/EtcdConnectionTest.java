package dev.singleinstance.internal.store.etcd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.autoconfigure.LockAutoConfiguration;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.EtcdCluster;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.SelfSigned;
import dev.singleinstance.testing.TcpProxy;
import io.etcd.jetcd.api.KVGrpc;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** When the store gives up a connection, and what the next one is like. */
class EtcdConnectionTest {

    /** Stands in for a learner of etcd 3.6. One of 3.4 has the same words, with the code UNAVAILABLE. */
    private static final class Learner implements ServerInterceptor {

        final AtomicInteger calls = new AtomicInteger();

        @Override
        public <Q, A> ServerCall.Listener<Q> interceptCall(
                ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
            calls.incrementAndGet();
            call.close(
                    Status.FAILED_PRECONDITION.withDescription("etcdserver: rpc not supported for learner"),
                    new Metadata());
            return new ServerCall.Listener<>() {};
        }
    }

    @Test
    void aLearnerIsLeftForTheNextMember() throws IOException {
        Learner learner = new Learner();
        Server server = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .addService(new KVGrpc.KVImplBase() {})
                .intercept(learner)
                .build()
                .start();
        try (EtcdCluster etcd = new EtcdCluster(1);
                Cores cores = new Cores()) {
            Core core = cores.withoutRedis(
                    "lock.store=etcd",
                    "lock.command-timeout=10s",
                    "lock.etcd.endpoints=" + RedisServer.HOST + ":" + server.getPort() + "," + etcd.endpoint(0));

            assertThat(core.tryLock("a", 30_000)).isPresent();
            assertThat(learner.calls).hasPositiveValue();
        } finally {
            server.shutdownNow();
        }
    }

    @Test
    void anUpdatedSslBundleIsUsed() throws Exception {
        try (SelfSigned accepted = new SelfSigned();
                SelfSigned mine = new SelfSigned();
                EtcdCluster etcd = new EtcdCluster(
                        1,
                        "--cert-file",
                        accepted.certificate().toString(),
                        "--key-file=" + accepted.key(),
                        "--client-cert-auth",
                        "--trusted-ca-file=" + accepted.certificate());
                Cores cores = new Cores()) {
            List<String> properties = new ArrayList<>(mine.bundleTrusting(accepted));
            properties.add("lock.etcd.ssl.bundle=test");
            properties.add("spring.ssl.bundle.pem.test.reload-on-update=true");
            properties.add("spring.ssl.bundle.watch.file.quiet-period=200ms");
            Core core = cores.withoutRedis(etcd.properties(0, properties.toArray(String[]::new)));
            assertThatThrownBy(() -> core.tryLock("a", 30_000)).isInstanceOf(LockStoreException.class);

            Files.write(mine.key(), Files.readAllBytes(accepted.key()));
            Files.write(mine.certificate(), Files.readAllBytes(accepted.certificate()));

            await().ignoreExceptions().until(() -> core.tryLock("b", 30_000).isPresent());
        }
    }

    @Test
    void aStoppedContextClosesItsSocket() throws IOException {
        try (ServerSocket member = new ServerSocket(0, 8, InetAddress.getLoopbackAddress())) {
            member.setSoTimeout(10_000);
            new ApplicationContextRunner()
                    .withConfiguration(AutoConfigurations.of(LockAutoConfiguration.class))
                    .withPropertyValues(
                            "lock.store=etcd", "lock.etcd.endpoints=" + RedisServer.HOST + ":" + member.getLocalPort())
                    .run(context -> {
                        try (Socket socket = member.accept()) {
                            socket.setSoTimeout(5000);
                            assertThat(socket.getInputStream().readNBytes(3))
                                    .asString()
                                    .isEqualTo("PRI");

                            context.stop();

                            assertThatNoException().isThrownBy(socket.getInputStream()::readAllBytes);
                        }
                    });
        }
    }

    @Test
    void theNextStepAfterADisconnectConnectsAgain() throws IOException {
        try (EtcdCluster etcd = new EtcdCluster(1);
                Cores cores = new Cores()) {
            LockStore store = cores.withoutRedis(etcd.properties(0)).store();
            Claim claim = new Claim(LockRequest.exclusive("a"), Duration.ofSeconds(30), "test");
            assertThat(store.acquire(claim).join()).isTrue();

            store.disconnect();

            assertThat(store.renew(claim).join()).isTrue();
        }
    }

    @Test
    void aCallThatIsGivenUpLeavesTheConnectionToASlowMember() throws IOException {
        try (EtcdCluster etcd = new EtcdCluster(1);
                TcpProxy network = TcpProxy.to(etcd.port(0));
                Cores cores = new Cores()) {
            LockStore store = cores.withoutRedis(
                            "lock.store=etcd", "lock.etcd.endpoints=" + RedisServer.HOST + ":" + network.port())
                    .warmedUp()
                    .store();
            int before = network.accepted();
            network.delay(Duration.ZERO, Duration.ofMillis(400));
            CompletableFuture<?> earlier = store.readRecord("a");
            network.delayNextRequest("jobs/late", Duration.ofSeconds(1));
            CompletableFuture<?> late = store.readRecord("late");
            earlier.join();

            late.cancel(false);

            assertThat(store.readRecord("a").join()).isEmpty();
            assertThat(network.accepted()).isEqualTo(before);
        }
    }
}

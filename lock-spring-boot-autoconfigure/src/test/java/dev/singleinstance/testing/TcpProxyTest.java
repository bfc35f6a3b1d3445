package dev.singleinstance.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A fault that silently did nothing would let every test that relies on it pass. */
class TcpProxyTest {

    private static final Duration DELAY = Duration.ofMillis(200);

    @AutoClose
    private final RedisServer redis = RedisServer.start(ServerBuild.DEFAULT);

    @AutoClose
    private final TcpProxy proxy = TcpProxy.to(redis.port());

    @AutoClose
    private Socket client;

    @Test
    void cutClosesOldAndNewConnectionsUntilHealed() throws IOException {
        connect();
        proxy.cut();
        assertThatIOException().isThrownBy(this::reply).isNotInstanceOf(SocketTimeoutException.class);
        assertThatIOException().isThrownBy(this::connect).isNotInstanceOf(SocketTimeoutException.class);

        proxy.heal();
        connect();
    }

    @Test
    void aBlackholedConnectionStaysDead() throws IOException {
        connect();
        proxy.blackhole();
        proxy.heal();

        send("SET key 1");
        assertSilence();
        assertThat(redis.commands().get("key")).isNull();
        connect();
    }

    @Test
    void aDelayedRequestOutlivesItsClient() throws IOException {
        connect();
        proxy.delay(DELAY, Duration.ZERO);
        long sent = System.nanoTime();
        send("SET key 1");
        client.close();

        awaitKey("1");
        assertThat(Duration.ofNanos(System.nanoTime() - sent)).isGreaterThan(DELAY);
    }

    @Test
    void aConnectionThatLostAReplyStaysDeaf() throws IOException {
        connect();
        proxy.dropReplies();
        send("SET key 1");
        awaitKey("1");
        assertSilence();
        proxy.heal();

        send("SET key 2");
        awaitKey("2");
        assertSilence();
    }

    @Test
    void oneReplyCanBeReplacedByAClose() throws IOException {
        proxy.dropNextReplyTo("SET", true);
        connect();
        send("SET key 1");

        assertThatThrownBy(this::reply).isInstanceOf(EOFException.class);
        assertThat(redis.commands().get("key")).isEqualTo("1");
    }

    @Test
    void laterRequestsStayBehindADelayedOne() throws IOException {
        connect();
        proxy.delayNextRequest("first", DELAY);
        proxy.rewriteRequests(text -> text.replace("second", "-2"));
        long sent = System.nanoTime();
        send("APPEND key first");
        send("APPEND key second");

        awaitKey("first-2");
        assertThat(Duration.ofNanos(System.nanoTime() - sent)).isGreaterThan(DELAY);
    }

    private void connect() throws IOException {
        if (client != null) {
            client.close();
        }
        client = new Socket(InetAddress.getLoopbackAddress(), proxy.port());
        client.setSoTimeout(30_000);
        send("PING");
        assertThat(reply()).isEqualTo("+PONG");
    }

    private void send(String command) throws IOException {
        client.getOutputStream().write((command + "\r\n").getBytes(ISO_8859_1));
    }

    private String reply() throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next; (next = client.getInputStream().read()) != '\n'; line.append((char) next)) {
            if (next < 0) {
                throw new EOFException();
            }
        }
        return line.toString().strip();
    }

    private void assertSilence() throws IOException {
        client.setSoTimeout((int) DELAY.toMillis());
        assertThatThrownBy(this::reply).isInstanceOf(SocketTimeoutException.class);
    }

    private void awaitKey(String value) {
        await().pollInterval(Duration.ofMillis(5))
                .until(() -> value.equals(redis.commands().get("key")));
    }
}

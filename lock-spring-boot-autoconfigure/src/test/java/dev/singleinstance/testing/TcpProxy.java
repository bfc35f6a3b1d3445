package dev.singleinstance.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** The network between clients and one loopback server, which a test can break. Text is ISO-8859-1, chunk by chunk. */
public final class TcpProxy implements AutoCloseable {

    private enum Mode {
        OPEN,
        CUT,
        BLACKHOLE,
        DEAF
    }

    private record Drop(String request, boolean closeConnection) {}

    private record Hold(String request, Duration delay) {}

    /** An empty text is the end of the stream. */
    private record Chunk(String text, long due) {}

    private final ServerSocket listener;
    private final InetSocketAddress target;
    private final Set<Connection> connections = new HashSet<>();
    private final AtomicReference<Drop> nextDrop = new AtomicReference<>();
    private final AtomicReference<Hold> nextHold = new AtomicReference<>();
    private final AtomicInteger accepted = new AtomicInteger();
    private volatile boolean dropped;
    private volatile Mode mode = Mode.OPEN;
    private volatile Duration requestDelay = Duration.ZERO;
    private volatile Duration replyDelay = Duration.ZERO;
    private volatile UnaryOperator<String> rewrite = UnaryOperator.identity();
    private volatile UnaryOperator<String> replyRewrite = UnaryOperator.identity();

    private TcpProxy(int port) throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        listener = new ServerSocket(0, 128, loopback);
        target = new InetSocketAddress(loopback, port);
    }

    public static TcpProxy to(int port) {
        try {
            TcpProxy proxy = new TcpProxy(port);
            spawn(proxy::accept);
            return proxy;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** How many connections it has accepted. */
    public int accepted() {
        return accepted.get();
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Closes every connection, and resets new ones. The port stays bound, so that nobody else can take it. */
    public synchronized void cut() {
        mode = Mode.CUT;
        List.copyOf(connections).forEach(Connection::close);
    }

    /** Present and new connections stay open and carry nothing, not even a close. Healing does not revive them. */
    public synchronized void blackhole() {
        mode = Mode.BLACKHOLE;
        connections.forEach(connection -> connection.dead = true);
    }

    /** New connections work again, and nothing more is delayed. */
    public synchronized void heal() {
        mode = Mode.OPEN;
        delay(Duration.ZERO, Duration.ZERO);
    }

    /** A delayed request reaches the server even if its client has closed meanwhile. */
    public void delay(Duration requests, Duration replies) {
        requestDelay = requests;
        replyDelay = replies;
    }

    /** Requests pass. A connection that has lost a reply stays deaf, since TCP cannot skip bytes. */
    public synchronized void dropReplies() {
        mode = Mode.DEAF;
    }

    /** The next such request is delivered. Its connection is then deaf, or closes in place of the reply. */
    public void dropNextReplyTo(String requestSubstring, boolean closeConnection) {
        nextDrop.set(new Drop(requestSubstring, closeConnection));
    }

    /** Later bytes of that connection stay behind the request. */
    public void delayNextRequest(String requestSubstring, Duration delay) {
        nextHold.set(new Hold(requestSubstring, delay));
    }

    /** False until the request that {@link #dropNextReplyTo} names has come. */
    public boolean hasDropped() {
        return dropped;
    }

    public void rewriteRequests(UnaryOperator<String> rewrite) {
        this.rewrite = rewrite;
    }

    public void rewriteReplies(UnaryOperator<String> rewrite) {
        this.replyRewrite = rewrite;
    }

    @Override
    public void close() {
        closeQuietly(listener);
        cut();
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                Socket client = listener.accept();
                accepted.incrementAndGet();
                admit(client);
            } catch (IOException e) {
                // The listener has closed, or this one client has already gone.
            }
        }
    }

    private synchronized void admit(Socket client) throws IOException {
        if (mode == Mode.CUT) {
            try (client) {
                client.setSoLinger(true, 0);
            }
            return;
        }
        Connection connection = new Connection(client);
        connection.dead = mode == Mode.BLACKHOLE;
        connections.add(connection);
        spawn(connection::serve);
    }

    private synchronized void forget(Connection connection) {
        connections.remove(connection);
    }

    private final class Connection {

        private final Socket client;
        private final Socket server = new Socket();
        private final BlockingQueue<Chunk> requests = new LinkedBlockingQueue<>();
        private final BlockingQueue<Chunk> replies = new LinkedBlockingQueue<>();
        private volatile boolean dead;
        private volatile boolean deaf;
        private volatile boolean closeAtReply;

        Connection(Socket client) {
            this.client = client;
        }

        void serve() {
            if (dead) {
                read(client, text -> {});
                close();
                return;
            }
            try {
                client.setTcpNoDelay(true);
                server.setTcpNoDelay(true);
                server.connect(target);
            } catch (IOException e) {
                close();
                return;
            }
            spawn(() -> read(client, this::onRequest));
            spawn(() -> read(server, this::onReply));
            // Half a close: a whole one could reset the connection before the server has read the last request.
            spawn(() -> deliver(requests, server, server::shutdownOutput));
            deliver(replies, client, this::close);
        }

        private void onRequest(String text) {
            if (text.isEmpty()) {
                requests.add(chunk(text, requestDelay));
                return;
            }
            Drop drop = nextDrop.get();
            if (!dead && drop != null && text.contains(drop.request()) && nextDrop.compareAndSet(drop, null)) {
                dropped = true;
                closeAtReply = drop.closeConnection();
                deaf = true;
            }
            Hold hold = nextHold.get();
            boolean held = !dead && hold != null && text.contains(hold.request()) && nextHold.compareAndSet(hold, null);
            String rewritten = rewrite.apply(text);
            if (!rewritten.isEmpty()) {
                requests.add(chunk(rewritten, held ? requestDelay.plus(hold.delay()) : requestDelay));
            }
        }

        private void onReply(String text) {
            if (mode == Mode.DEAF) {
                deaf = true;
            }
            if (text.isEmpty() || !deaf) {
                replies.add(chunk(replyRewrite.apply(text), replyDelay));
            } else if (closeAtReply) {
                closeQuietly(client);
            }
        }

        private void deliver(BlockingQueue<Chunk> chunks, Socket to, Closeable atEnd) {
            try {
                while (true) {
                    Chunk chunk = chunks.take();
                    TimeUnit.NANOSECONDS.sleep(chunk.due() - System.nanoTime());
                    if (chunk.text().isEmpty()) {
                        if (!dead) {
                            closeQuietly(atEnd);
                        }
                        return;
                    }
                    if (!dead) {
                        write(to, chunk.text());
                    }
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }

        void close() {
            closeQuietly(client);
            closeQuietly(server);
            forget(this);
        }
    }

    private static Chunk chunk(String text, Duration delay) {
        return new Chunk(text, System.nanoTime() + delay.toNanos());
    }

    private static void read(Socket from, Consumer<String> chunks) {
        byte[] buffer = new byte[64 * 1024];
        try {
            for (int length; (length = from.getInputStream().read(buffer)) > 0; ) {
                chunks.accept(new String(buffer, 0, length, ISO_8859_1));
            }
        } catch (IOException e) {
            // A reset ends the stream as a close does.
        }
        chunks.accept("");
    }

    private static void write(Socket to, String text) {
        try {
            to.getOutputStream().write(text.getBytes(ISO_8859_1));
        } catch (IOException e) {
            // That side has gone, but the other direction may still have bytes to deliver.
        }
    }

    private static void closeQuietly(Closeable closeable) {
        try {
            closeable.close();
        } catch (IOException e) {
            // Already closed.
        }
    }

    private static void spawn(Runnable task) {
        Thread thread = new Thread(task, "tcp-proxy");
        thread.setDaemon(true);
        thread.start();
    }
}

package dev.singleinstance.internal.store.jdbc;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.Alarm;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.sql.Dialect;
import dev.singleinstance.internal.store.RefusedException;
import dev.singleinstance.internal.store.SilenceDetector;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs blocking statements on a few threads of its own, never in a caller's transaction. Calls of one {@link Kind} that are
 * waiting together can go as one statement. The kinds take turns, so that no flood of one keeps a renewal waiting.
 */
final class StatementRunner {

    /** A statement that can answer several calls at once. */
    interface Kind<A, R> {

        /** How many calls one statement can take. */
        int capacity(Dialect dialect);

        /** One connection is kept for these, so that a table that is locked or slow cannot stop renewals. */
        default boolean isOnLocks() {
            return false;
        }

        /** Two calls with equal keys never share a statement. */
        default Object keyOf(A argument) {
            return new Object();
        }

        /** The answers, in the order of the arguments. */
        List<R> run(Session session, List<A> arguments) throws SQLException;
    }

    interface Task<R> {
        R run(Session session) throws SQLException;
    }

    /** @param abandoned whether nobody waits for the answer any more */
    private record Call<A, R>(A argument, BooleanSupplier abandoned, CompletableFuture<R> answer) {}

    private record Batch<A, R>(Kind<A, R> kind, List<Call<A, R>> calls) {

        void failUnanswered(Throwable failure) {
            for (Call<A, R> call : calls) {
                if (!call.answer.isDone()) {
                    call.answer.completeExceptionally(failure);
                }
            }
        }
    }

    /** Calls that run one by one. Each object of this class gets its own turn. */
    static final class Tasks implements Kind<Task<?>, Object> {

        @Override
        public int capacity(Dialect dialect) {
            return 1;
        }

        @Override
        public List<Object> run(Session session, List<Task<?>> tasks) throws SQLException {
            return List.of(tasks.get(0).run(session));
        }
    }

    /** A batch that the server has been sent. */
    private record Flight(Batch<?, ?> batch, long deadline) {}

    private static final int CONNECTIONS = 4;

    /**
     * Where calls can share a statement, they wait this long for the one in flight before they take another connection. A
     * statement and its commit cost far more than one more row in it.
     */
    private static final long GATHER_NANOS = Duration.ofMillis(3).toNanos();

    final SilenceDetector silence = new SilenceDetector();
    private final SessionPool sessions;
    private final Duration timeout;
    private final Timekeeper time;
    private final Alarm alarm;
    private final Alarm gathered;
    private final Map<Thread, Flight> flights = new ConcurrentHashMap<>();
    private final Map<Kind<?, ?>, Deque<Call<?, ?>>> waiting = new LinkedHashMap<>();
    private volatile Dialect dialect = Dialect.H2;
    private int threads;
    private int notOnLocks;
    private @Nullable Batch<?, ?> newest;
    private long newestSince;

    /** The threads that are about to look at the queue, and so make another needless. */
    private int looking;

    private boolean closed;

    StatementRunner(SessionPool sessions, Duration timeout, Timekeeper time) {
        this.sessions = sessions;
        this.timeout = timeout;
        this.time = time;
        this.gathered = new Alarm(time, this::addThreadIfNeeded);
        this.alarm = new Alarm(time, this::writeOffLateFlights);
    }

    /** As of the last statement. */
    Dialect dialect() {
        return dialect;
    }

    <A, R> CompletableFuture<R> call(Kind<A, R> kind, A argument, BooleanSupplier abandoned) {
        Call<A, R> call = new Call<>(argument, abandoned, new CompletableFuture<>());
        synchronized (this) {
            if (closed) {
                return failedFuture(new IllegalStateException("the store is closed"));
            }
            waiting.computeIfAbsent(kind, first -> new ArrayDeque<>()).add(call);
        }
        addThreadIfNeeded();
        return call.answer;
    }

    @SuppressWarnings("unchecked") // The answer is the task's.
    <R> CompletableFuture<R> run(Tasks turn, BooleanSupplier abandoned, Task<R> task) {
        return (CompletableFuture<R>) call(turn, task, abandoned);
    }

    /** Gives statements in flight a moment to end, since their connections cannot be closed before. */
    void disconnect(boolean forGood, Duration patience) {
        long deadline = System.nanoTime() + patience.toNanos();
        synchronized (this) {
            closed |= forGood;
            try {
                while (threads > 0 && deadline - System.nanoTime() > 0) {
                    TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
        sessions.closeIdle(Runnable::run);
    }

    private void addThreadIfNeeded() {
        synchronized (this) {
            if (nextKind().isEmpty() || looking > 0 || threads == CONNECTIONS || isGathering()) {
                return;
            }
            threads++;
            looking++;
        }
        try {
            time.offload(() -> {
                for (Batch<?, ?> batch = next(); batch != null; batch = next()) {
                    addThreadIfNeeded();
                    if (!execute(batch)) {
                        return;
                    }
                }
            });
        } catch (OutOfMemoryError noThread) {
            // The next call tries again, and the callers have their deadlines.
            synchronized (this) {
                threads--;
                looking--;
            }
        }
    }

    private boolean isGathering() {
        boolean gathering =
                newest != null && dialect == Dialect.POSTGRESQL && time.nanoTime() - newestSince < GATHER_NANOS;
        if (gathering) {
            gathered.ringBy(newestSince + GATHER_NANOS);
        }
        return gathering;
    }

    private Optional<Kind<?, ?>> nextKind() {
        return waiting.keySet().stream()
                .filter(kind -> kind.isOnLocks() || notOnLocks < CONNECTIONS - 1)
                .findFirst();
    }

    private synchronized @Nullable Batch<?, ?> next() {
        looking--;
        Kind<?, ?> kind = nextKind().orElse(null);
        if (kind == null || isGathering()) {
            threads--;
            notifyAll();
            return null;
        }
        notOnLocks += kind.isOnLocks() ? 0 : 1;
        newest = takeFrom(kind);
        newestSince = time.nanoTime();
        return newest;
    }

    @SuppressWarnings("unchecked") // A call is queued under its own kind.
    private <A, R> Batch<A, R> takeFrom(Kind<A, R> kind) {
        Deque<Call<?, ?>> queue = requireNonNull(waiting.remove(kind));
        List<Call<A, R>> calls = new ArrayList<>();
        Set<Object> keys = new HashSet<>();
        while (calls.size() < kind.capacity(dialect)
                && queue.peek() != null
                && keys.add(kind.keyOf(((Call<A, R>) queue.element()).argument))) {
            calls.add((Call<A, R>) queue.remove());
        }
        if (!queue.isEmpty()) {
            waiting.put(kind, queue);
        }
        return new Batch<>(kind, calls);
    }

    /** False if the batch was written off meanwhile, and this thread with it. */
    private <A, R> boolean execute(Batch<A, R> batch) {
        List<Call<A, R>> calls = new ArrayList<>(batch.calls);
        List<R> answers = List.of();
        Throwable failure = new CancellationException();
        Session session = null;
        boolean healthy = false;
        try {
            if (!calls.stream().allMatch(call -> call.abandoned.getAsBoolean())) {
                session = sessions.take();
                dialect = session.dialect;
                Flight flight = new Flight(batch, time.nanoTime() + timeout.toNanos());
                flights.put(Thread.currentThread(), flight);
                alarm.ringBy(flight.deadline);
                answers = untilNoRivalIsInTheWay(session, batch.kind, calls);
                // A late answer is not trusted. If the query's time-out cancels a commit's wait for a standby,
                // PostgreSQL still reports success.
                healthy = time.nanoTime() - flight.deadline < 0;
                failure = healthy ? failure : tooLate();
            }
        } catch (Exception | Error e) {
            failure = e instanceof SQLException error && isRefusal(error) ? refusal(error) : e;
        }
        if (session != null && flights.remove(Thread.currentThread()) == null) {
            session.close();
            return false;
        }
        if (session != null) {
            finishWith(session, healthy);
        }
        synchronized (this) {
            // Before the answers, whose callers often have a next statement.
            looking++;
            newest = batch.equals(newest) ? null : newest;
            notOnLocks -= batch.kind.isOnLocks() ? 0 : 1;
        }
        for (int i = 0; healthy && i < answers.size(); i++) {
            calls.get(i).answer.complete(answers.get(i));
        }
        batch.failUnanswered(failure);
        return true;
    }

    private void finishWith(Session session, boolean healthy) {
        if (healthy && !isClosed()) {
            sessions.giveBack(session);
        } else {
            sessions.closeIdle(time::offload);
            session.close();
        }
    }

    /**
     * A driver can keep its thread long after its own time-outs, while it tries to cancel or to close on a silent server.
     * So another thread takes that one's place, and the calls need not wait for it.
     */
    private void writeOffLateFlights() {
        flights.forEach((thread, flight) -> {
            if (time.nanoTime() - flight.deadline < 0) {
                alarm.ringBy(flight.deadline);
            } else if (flights.remove(thread, flight)) {
                sessions.closeIdle(time::offload);
                synchronized (this) {
                    threads--;
                    notOnLocks -= flight.batch.kind.isOnLocks() ? 0 : 1;
                    notifyAll();
                }
                flight.batch.failUnanswered(tooLate());
                addThreadIfNeeded();
            }
        });
    }

    private TimeoutException tooLate() {
        return new TimeoutException("no answer within " + timeout.toMillis() + " ms");
    }

    /**
     * Takes the abandoned calls out of the list, and answers the others. A deadlock or a failure to serialise has undone the
     * statement, and means "try again".
     */
    private <A, R> List<R> untilNoRivalIsInTheWay(Session session, Kind<A, R> kind, List<Call<A, R>> calls)
            throws SQLException {
        while (true) {
            calls.removeIf(call -> call.abandoned.getAsBoolean());
            if (calls.isEmpty()) {
                return List.of();
            }
            try {
                List<R> answers =
                        kind.run(session, calls.stream().map(Call::argument).toList());
                silence.replied();
                return answers;
            } catch (SQLException e) {
                if (!Dialect.isContention(e)) {
                    throw e;
                }
            }
        }
    }

    private synchronized boolean isClosed() {
        return closed;
    }

    /** Wrong rights, data or SQL, or a server that is read-only or full; not a connection that broke. */
    private static boolean isRefusal(SQLException failure) {
        return String.valueOf(failure.getSQLState()).matches("(2[2358]|42|53)...");
    }

    /** PostgreSQL's further lines can quote a row, and so a token. */
    private static RefusedException refusal(SQLException failure) {
        return new RefusedException(String.valueOf(failure.getMessage()).split("\n", 2)[0]);
    }
}

package dev.singleinstance.internal.job.run;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.Alarm;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.TaskQueue;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.PlannedRun;
import dev.singleinstance.internal.job.rules.Decision;
import dev.singleinstance.internal.job.rules.JobState;
import dev.singleinstance.internal.job.rules.Prompt;
import dev.singleinstance.internal.job.rules.Rules;
import dev.singleinstance.internal.job.schedule.ActiveTriggers;
import dev.singleinstance.internal.store.JobId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Begins a turn at each job once per ttl, and sooner while a firing waits. One timer serves all jobs. Its state belongs to one queue, where nothing waits for the store, so a silent node
 * delays only its own jobs.
 */
final class JobTimer {

    /** Turns that fall due this close together share a round. */
    private static final long ROUND_NANOS = Duration.ofMillis(20).toNanos();

    /** So that thousands of checks, as at start-up, cannot make each other time out. */
    private static final int CHECKS_PER_ROUND = 100;

    private static final long NEVER = Long.MAX_VALUE;

    private final JobEngine engine;
    private final Timekeeper time;
    private final long origin;
    private final TaskQueue queue;
    private final Alarm alarm;
    private final Map<JobId, Agenda> agendas = new LinkedHashMap<>();
    private boolean started;

    JobTimer(JobEngine engine, Timekeeper time) {
        this.engine = engine;
        this.time = time;
        this.origin = time.nanoTime();
        this.queue = new TaskQueue(time.forScheduledWork(time::offload), Integer.MAX_VALUE, "checks of jobs");
        this.alarm = new Alarm(time, queue, this::round);
    }

    /** Checks every job now. Before the first call, only firings that wait are looked after. */
    void checkAll() {
        queue.execute(() -> {
            started = true;
            engine.registry().all().forEach(job -> agendaOf(job.id()).checkAt = now());
            round();
        });
    }

    /** Does nothing for a key or a shard, which the index brings back. */
    void checkIn(Duration pause, JobId id) {
        if (id.isJob()) {
            queue.execute(() -> agendaOf(id).checkBy(now() + pause.toNanos()));
        }
    }

    void await(JobId id, Firing firing) {
        queue.execute(() -> agendaOf(id).add(firing));
    }

    void forget() {
        queue.execute(agendas::clear);
    }

    private void round() {
        long now = now();
        int checks = 0;
        for (Agenda agenda : agendas.values()) {
            if (!agenda.isIdle() && engine.records.isLongOverdue(origin + agenda.turnBeganAt)) {
                agenda.current.cancel(false);
            }
            if (agenda.isIdle() && agenda.dueAt() <= now && (agenda.waitingAt <= now || checks++ < CHECKS_PER_ROUND)) {
                agenda.takeTurn(now);
            } else if (agenda.isIdle() && agenda.dueAt() != NEVER) {
                alarm.ringBy(origin + Math.max(agenda.dueAt(), now + (time.isManual() ? 0 : ROUND_NANOS)));
            }
        }
    }

    private Agenda agendaOf(JobId id) {
        return agendas.computeIfAbsent(id, first -> new Agenda(engine.records.registry.jobOf(id)));
    }

    private long now() {
        return time.nanoTime() - origin;
    }

    private Duration waited(Firing firing) {
        return Duration.ofNanos(time.nanoTime() - requireNonNull(firing.wait).sinceNanos());
    }

    private static boolean replaces(Firing newer, Firing older) {
        return newer.planned.trigger().equals(older.planned.trigger())
                && older.tick()
                        .map(tick -> tick.isBefore(newer.tick().orElseThrow()))
                        .orElse(true);
    }

    /** One job: when its next turn is due, and its firings that wait. */
    private final class Agenda {
        private final Job job;
        private final List<Firing> waiting = new ArrayList<>(0);
        private long turnBeganAt;
        private long checkAt = NEVER;
        private long waitingAt = NEVER;
        private CompletableFuture<?> current = completedFuture(true);
        private Optional<String> announced = Optional.empty();
        private @Nullable Queued queued;

        /** An owed run that the scheduler has been given, and how long it may take to start before it is given again. */
        private record Queued(Firing firing, long at, long patience) {}

        Agenda(Job job) {
            this.job = job;
        }

        boolean isIdle() {
            return current.isDone();
        }

        long dueAt() {
            return started ? Math.min(checkAt, waitingAt) : waitingAt;
        }

        void checkBy(long at) {
            checkAt = Math.min(checkAt, at);
            plan();
        }

        /**
         * Only the newest firing of each trigger keeps waiting. Two firings of the same tick both stay, since either may
         * have written that tick to the record without getting the reply.
         */
        void add(Firing firing) {
            if (waiting.stream()
                    .noneMatch(
                            other -> other.equals(firing) || (firing.tick().isPresent() && replaces(other, firing)))) {
                waiting.removeIf(other -> replaces(firing, other));
                waiting.add(firing);
                lookAtWaitingIn(Rules.pauseAfter(waited(firing)));
                plan();
            }
        }

        void takeTurn(long now) {
            turnBeganAt = now;
            JobState state = engine.records.stateOf(job.id(), JobRecord.EMPTY, null);
            boolean checks = started && checkAt <= now;
            checkAt = checks ? now + Rules.timeBetweenChecks(state).toNanos() : checkAt;
            waitingAt = NEVER;
            CompletableFuture<Boolean> played = !engine.active.takesTicks()
                    ? completedFuture(false)
                    : Futures.catching(() -> play(engine.turn(job.id(), engine.records.read(job.id())), checks, now));
            current = played.whenCompleteAsync(
                    (decided, failure) -> {
                        if (failure != null && !(Futures.cause(failure) instanceof LockStoreException)) {
                            engine.records.reporter.error("Could not look after", job.id(), failure);
                        } else if (failure != null && checks) {
                            checkAt = Math.min(checkAt, now() + state.ttl().toNanos() / 4);
                        }
                        if (failure != null || !decided) {
                            waiting.removeIf(firing -> waited(firing).compareTo(Rules.patience(state)) >= 0);
                            waiting.forEach(firing -> lookAtWaitingIn(Rules.pauseAfter(waited(firing))));
                        }
                    },
                    queue);
            var unused = current.whenCompleteAsync((done, failure) -> plan(), queue);
        }

        /** An open sharded tick comes first, since the instance that should have reviewed it may have died. */
        private CompletableFuture<Boolean> play(Turn turn, boolean checks, long beganAt) {
            CompletableFuture<?> reviewed = completedFuture(true);
            if (checks) {
                engine.workers.serve(job);
                reviewed = turn.play(record -> new Prompt.ReviewShards())
                        .thenAccept(decision -> engine.workers.reviewed(
                                job, requireNonNull(turn.snapshot()).record().shards(), decision));
            }
            return reviewed.thenComposeAsync(
                            done -> playWaiting(turn, List.copyOf(waiting).iterator()), queue)
                    // A firing may have left its tick to the backlog.
                    .thenComposeAsync(
                            all -> all && (checks || (started && job.settings().keepsBacklog()))
                                    ? check(turn, beganAt)
                                    : completedFuture(all),
                            queue);
        }

        /** False if one has been dispatched. The others then wait for a later turn. */
        private CompletableFuture<Boolean> playWaiting(Turn turn, Iterator<Firing> firings) {
            if (!firings.hasNext()) {
                return completedFuture(true);
            }
            Firing firing = firings.next();
            Firing.Wait wait = requireNonNull(firing.wait);
            return turn.play(record -> new Prompt.Waiting(
                            engine.callOf(job.id(), firing, record, waited(firing)), wait.since(), wait.inRecord()))
                    .thenComposeAsync(
                            decision -> {
                                if (decision instanceof Decision.Dispatch) {
                                    if (job.dispatch(firing)) {
                                        waiting.remove(firing);
                                    }
                                    return completedFuture(false);
                                }
                                if (decision instanceof Decision.LookAgainIn later) {
                                    boolean inRecord = engine.records
                                            .stateOf(requireNonNull(turn.snapshot()))
                                            .owed()
                                            .isWaiting(firing.planned);
                                    firing.wait = new Firing.Wait(wait.since(), wait.sinceNanos(), inRecord);
                                    lookAtWaitingIn(later.pause());
                                } else {
                                    waiting.remove(firing);
                                    if (time.isManual()) {
                                        // There is no routine check, which would catch the tick up once the lock is
                                        // free.
                                        checkAt = Math.min(
                                                checkAt,
                                                now() + Duration.ofSeconds(1).toNanos());
                                    }
                                }
                                return playWaiting(turn, firings);
                            },
                            queue);
        }

        private CompletableFuture<Boolean> check(Turn turn, long beganAt) {
            ActiveTriggers triggers = job.triggers();
            Optional<String> own = triggers.description();
            Prompt check = new Prompt.Check(own.equals(announced));
            return turn.play(record -> check)
                    .thenApplyAsync(
                            decision -> {
                                JobState state = engine.records.stateOf(requireNonNull(turn.snapshot()));
                                Optional<String> stored =
                                        Optional.ofNullable(state.record().schedule());
                                if (stored.equals(own)) {
                                    announced = own;
                                } else if (own.isPresent() && own.equals(announced)) {
                                    // We wrote ours when we started, so a live peer has written this one.
                                    stored.filter(triggers::disagreesWith)
                                            .ifPresent(other ->
                                                    engine.records.reporter.disagreement(job.id(), own.get(), other));
                                }
                                if (decision instanceof Decision.LookAgainIn later) {
                                    checkAt = Math.min(
                                            checkAt, beganAt + later.pause().toNanos());
                                } else if (decision instanceof Decision.Dispatch owed) {
                                    dispatch(owed.planned(), state.ttl());
                                }
                                return true;
                            },
                            queue);
        }

        /** A scheduler that is busy does not get the same run at each check. But one may drop it, and tell nobody. */
        private void dispatch(PlannedRun planned, Duration ttl) {
            Queued last = queued;
            boolean isQueued = last != null
                    && last.firing().planned.equals(planned)
                    && !last.firing().verdict().isDone();
            if (last == null || !isQueued || now() - last.at() >= last.patience()) {
                Firing firing = Firing.of(planned, job.id());
                if (job.dispatch(firing)) {
                    queued = new Queued(
                            firing, now(), last != null && isQueued ? last.patience() * 4 : ttl.toNanos() * 4);
                }
            }
        }

        private void lookAtWaitingIn(Duration pause) {
            waitingAt = Math.min(waitingAt, now() + pause.toNanos());
        }

        private void plan() {
            if (isIdle() && dueAt() != NEVER) {
                alarm.ringBy(origin + dueAt());
            }
        }
    }
}

package dev.singleinstance.internal.store.redis;

import static dev.singleinstance.internal.store.InspectionStore.shellWord;

import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockNames;
import dev.singleinstance.internal.store.LockState;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.internal.store.QueueResult;
import dev.singleinstance.internal.store.Waker;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The store's operations as Redis commands. */
public final class RedisStore implements LockStore {

    private final KeyLayout keys;

    private final FollowingTransport transport;
    private final ConditionalCommands conditional;

    private final Dispatcher dispatcher;
    private final LockCommands locks;
    private final BatchCommands batches;
    private final OperatorCommands operator;
    private final MemberCommands members;
    private final GrantSubscription wakeups;

    /** Whether the server has turned out to be sharded behind one endpoint. */
    private volatile boolean keysApart;

    /** Starts to connect, and does not wait. */
    public RedisStore(
            Supplier<ApplicationFactory> factory,
            String keyPrefix,
            int minReplicas,
            Duration timeout,
            Timekeeper time) {
        this.transport = new FollowingTransport(factory, new TransportChoice(keyPrefix, minReplicas, timeout, time));
        this.keys = new KeyLayout(keyPrefix, transport::isCluster);
        this.conditional = new ConditionalCommands(time);
        this.locks = new LockCommands(keys, conditional, time);
        this.batches = new BatchCommands(keys, conditional);
        this.operator = new OperatorCommands(keys, conditional);
        this.dispatcher = new Dispatcher(transport, minReplicas);
        this.members = new MemberCommands(keys, dispatcher, new SlotMoves(time));
        this.wakeups = new GrantSubscription(keys, transport, minReplicas > 0, time);
        var unusedCheck = transport.connect().thenRun(() -> {
            var unusedInfo = dispatcher.plain(keyPrefix, redis -> EvictionCheck.run(redis, time));
            // Finds the release command now: an undo sent to a server that has stopped answering cannot try several.
            var unused = release(new Claim(LockRequest.exclusive("probe"), Duration.ZERO, "nobody"));
        });
    }

    @Override
    public CompletableFuture<Boolean> acquire(Claim claim) {
        return dispatcher.confirmed(
                keyOf(claim), granted -> granted, redis -> locks.acquire(releasingIfAbandoned(redis, claim), claim));
    }

    @Override
    public CompletableFuture<QueueResult> queue(Claim claim, Duration patience, Waker waker) {
        boolean othersWait = wakeups.hasWaiterOn(claim.name());
        BiConsumer<@Nullable QueueResult, @Nullable Throwable> forgetUnlessWaiting = (result, failure) -> {
            if (result != QueueResult.WAITING) {
                wakeups.forget(claim);
            }
        };
        // Also clean up when the commands end: they may register the waiter after the caller has given up.
        CompletableFuture<QueueResult> answer = dispatcher.confirmed(
                keyOf(claim),
                QueueResult.GRANTED::equals,
                redis -> locks.queue(
                                releasingIfAbandoned(redis, claim),
                                claim,
                                patience,
                                othersWait,
                                () -> wakeups.expect(claim, waker))
                        .whenComplete(forgetUnlessWaiting));
        var unused = answer.whenComplete(forgetUnlessWaiting);
        return answer;
    }

    @Override
    public CompletableFuture<Boolean> renew(Claim claim) {
        return dispatcher.confirmed(keyOf(claim), renewed -> renewed, redis -> locks.renew(redis, claim));
    }

    @Override
    public OptionalInt renewalGroup(Claim claim) {
        if (locks.usesLedger(claim)) {
            // Below zero, which keeps listed claims apart from bare ones. Their script needs all its keys in one slot.
            return OptionalInt.of(-1 - (keys.cluster() ? Transport.slotOf(keyOf(claim)) : 0));
        }
        if (!keys.cluster()) {
            return OptionalInt.of(0);
        }
        // A failover can split a batch over two connections, and WAIT confirms the writes of one only.
        return dispatcher.minReplicas() > 0 ? OptionalInt.empty() : transport.nodeOf(keyOf(claim));
    }

    @Override
    public CompletableFuture<List<Boolean>> renewTogether(List<Claim> claims) {
        // A bare claim may have turned out to be listed since it was grouped, but never the other way round.
        boolean listed = claims.stream().allMatch(locks::usesLedger);
        return dispatcher.confirmed(
                keyOf(claims.get(0)),
                renewed -> renewed.contains(true),
                redis -> listed ? batches.renewListed(redis, claims) : batches.renewBare(redis, claims));
    }

    @Override
    public CompletableFuture<?> release(Claim claim) {
        wakeups.forget(claim);
        return dispatcher.plain(keyOf(claim), redis -> locks.release(redis, claim));
    }

    @Override
    public CompletableFuture<OptionalLong> fence(Claim claim) {
        return dispatcher.confirmed(keyOf(claim), OptionalLong::isPresent, redis -> locks.fence(redis, claim));
    }

    @Override
    public CompletableFuture<Boolean> isBusy(String name) {
        // Not EXISTS, which the least ACL lacks.
        String key = keys.lock(name);
        return dispatcher.plain(
                key,
                redis -> redis.send("GET", key).thenApply(value -> value.text().isPresent()));
    }

    @Override
    public CompletableFuture<Optional<String>> readRecord(String job) {
        Optional<JobId> member = JobId.parseMember(job);
        if (member.isPresent()) {
            return members.read(member.get());
        }
        String key = keys.record(job);
        return dispatcher.plain(key, redis -> redis.send("GET", key).thenApply(Reply::text));
    }

    @Override
    public CompletableFuture<Boolean> writeRecord(
            String job, @Nullable String expected, String next, boolean startsRun) {
        String key = keys.record(job);
        Function<Exchange, CompletableFuture<Boolean>> write = redis -> conditional.replace(redis, key, expected, next);
        if (!startsRun) {
            return dispatcher.plain(key, write);
        }
        return dispatcher.confirmedOrUndone(
                key,
                write,
                redis -> expected == null
                        ? conditional.delete(redis, key, next)
                        : conditional.replace(redis, key, next, expected));
    }

    @Override
    public CompletableFuture<Boolean> writeMember(
            JobId member, @Nullable String expected, String next, Listing listing, boolean startsRun) {
        return members.write(member, expected, next, listing, startsRun);
    }

    @Override
    public CompletableFuture<Boolean> deleteMember(JobId member, String expected) {
        return members.delete(member, expected);
    }

    @Override
    public CompletableFuture<Due> takeDue(String job, JobId.Kind kind, Instant now, int limit, Instant until) {
        return members.takeDue(job, kind, now, limit, until);
    }

    /** On a Cluster a key's lock has a slot of its own. A start that replicas must confirm may have to be undone alone. */
    @Override
    public boolean hasWaves() {
        return !keys.cluster() && !keysApart && dispatcher.minReplicas() == 0;
    }

    @Override
    public CompletableFuture<List<Boolean>> wave(List<Move> moves) {
        return !hasWaves()
                ? LockStore.super.wave(moves)
                : dispatcher.plain(
                        keyOf(moves.get(0).claim()),
                        redis -> members.wave(redis, moves).whenComplete((done, failure) -> {
                            if (failure != null && ErrorReply.areKeysApart(ErrorReply.of(failure))) {
                                keysApart = true;
                            }
                        }));
    }

    @Override
    public CompletableFuture<List<String>> listKeys(String job, boolean failing, String from, int limit) {
        return members.listKeys(job, failing, from, limit);
    }

    @Override
    public CompletableFuture<List<String>> firstDueKeys(String job, int limit) {
        return members.firstDueKeys(job, limit);
    }

    @Override
    public CompletableFuture<List<String>> runningKeys(String job) {
        return members.runningKeys(job);
    }

    @Override
    public boolean isSilent(String job) {
        return transport.isSilent(
                keys.record(JobId.parseMember(job).map(JobId::job).orElse(job)));
    }

    @Override
    public CompletableFuture<Boolean> appendHistory(String job, String entry, int keep) {
        Optional<JobId> member = JobId.parseMember(job);
        if (member.isPresent()) {
            return members.appendHistory(member.get(), entry, keep);
        }
        String key = keys.history(job);
        return dispatcher.plain(key, redis -> HistoryCommands.append(redis, key, entry, keep));
    }

    @Override
    public CompletableFuture<Optional<List<String>>> readHistory(String job, int limit) {
        String key = keys.history(job);
        return dispatcher.plain(key, redis -> HistoryCommands.read(redis, key, limit));
    }

    @Override
    public CompletableFuture<LockNames> lockNames(int limit) {
        return scan(keys.lockPattern(), keys::nameOf, limit);
    }

    @Override
    public CompletableFuture<LockNames> recordNames(int limit) {
        return scan(keys.recordPattern(), keys::jobOf, limit);
    }

    @Override
    public Optional<String> commandToDelete(String job) {
        String cli = "redis-cli " + (keys.cluster() ? "-c " : "");
        String history = shellWord(keys.history(job));
        return Optional.of(JobId.parseMember(job)
                .map(member -> cli + "HDEL " + shellWord(keys.records(member.job(), member.kind())) + " "
                        + shellWord(member.member()) + " && " + cli + "DEL " + history)
                .orElseGet(() -> cli + "DEL " + shellWord(keys.record(job)) + " " + history + " && " + cli
                        + members.commandToDeleteAll(job)));
    }

    @Override
    public CompletableFuture<LockState> inspect(String name) {
        return dispatcher.plain(keys.lock(name), redis -> operator.inspect(redis, name));
    }

    @Override
    public CompletableFuture<Boolean> evict(String name, String digest) {
        return dispatcher.plain(keys.lock(name), redis -> operator.evict(redis, name, digest));
    }

    @Override
    public void disconnect() {
        transport.disconnect();
    }

    @Override
    public void close() {
        transport.close();
    }

    private CompletableFuture<LockNames> scan(String pattern, Function<String, Optional<String>> nameOf, int limit) {
        var search = new OperatorCommands.Search(pattern, nameOf, limit, ConcurrentHashMap.newKeySet());
        return Futures.all(
                List.of(transport.runOnEachPrimary(redis -> operator.scan(redis, search))),
                complete -> new LockNames(search.names(), !complete.get(0).contains(false)));
    }

    private String keyOf(Claim claim) {
        return keys.lock(claim.name());
    }

    private Exchange releasingIfAbandoned(Exchange redis, Claim claim) {
        redis.ifAbandoned(sameConnection -> locks.release(sameConnection, claim));
        return redis;
    }
}

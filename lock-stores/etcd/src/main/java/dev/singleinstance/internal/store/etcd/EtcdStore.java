package dev.singleinstance.internal.store.etcd;

import static dev.singleinstance.internal.store.InspectionStore.shellWord;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockNames;
import dev.singleinstance.internal.store.LockState;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.internal.store.QueueResult;
import dev.singleinstance.internal.store.Scope;
import dev.singleinstance.internal.store.StoredNames;
import dev.singleinstance.internal.store.TokenFormat;
import dev.singleinstance.internal.store.Waker;
import io.etcd.jetcd.api.Compare;
import io.netty.handler.ssl.SslContext;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The store's operations on etcd. */
public final class EtcdStore implements LockStore {

    /** Holders and waiters both count, so this is well above the number of locks that is asked for. */
    private static final int MAX_KEYS_LISTED = 20_000;

    private final String locks;
    private final String jobs;
    private final String histories;
    private final String memberFolders;
    private final Map<String, MemberFolder> membersByFolder = new ConcurrentHashMap<>();
    private final EndpointRotation endpoints;
    private final ClaimProtocol claims;

    /** Starts to connect, and does not wait. */
    public EtcdStore(EtcdSettings settings, String keyPrefix, Duration timeout, Timekeeper time) {
        locks = keyPrefix + "locks/";
        jobs = keyPrefix + "jobs/";
        histories = keyPrefix + "history/";
        memberFolders = keyPrefix + "parts/";
        claims = new ClaimProtocol();
        endpoints = new EndpointRotation(settings, timeout, time);
        time.offload(this::warmUp);
    }

    @Override
    public CompletableFuture<Boolean> acquire(Claim claim) {
        return run(etcd -> claims.acquire(etcd, claimKey(claim)));
    }

    @Override
    public CompletableFuture<QueueResult> queue(Claim claim, Duration patience, Waker waker) {
        CompletableFuture<QueueResult> answer = run(etcd -> claims.queue(etcd, claimKey(claim), patience, waker));
        var unused = answer.whenComplete((result, failure) -> {
            if (failure != null) {
                claims.stopWatching(claim);
            }
        });
        return answer;
    }

    @Override
    public CompletableFuture<Boolean> renew(Claim claim) {
        return run(etcd -> claims.renew(etcd, claimKey(claim)));
    }

    @Override
    public CompletableFuture<?> release(Claim claim) {
        claims.stopWatching(claim);
        return run(etcd -> claims.release(etcd, claimKey(claim)).thenApply(released -> true));
    }

    @Override
    public CompletableFuture<OptionalLong> fence(Claim claim) {
        return run(etcd -> claims.fence(etcd, claimKey(claim)));
    }

    @Override
    public CompletableFuture<Boolean> isBusy(String name) {
        return run(
                etcd -> etcd.read(Etcd.under(folder(name)).setCountOnly(true)).thenApply(read -> read.getCount() > 0));
    }

    @Override
    public CompletableFuture<Optional<String>> readRecord(String job) {
        return run(etcd -> etcd.read(Etcd.key(recordKey(job)))
                .thenApply(read -> read.getKvsList().stream()
                        .map(stored -> stored.getValue().toStringUtf8())
                        .findAny()));
    }

    @Override
    public CompletableFuture<Boolean> writeRecord(
            String job, @Nullable String expected, String next, boolean startsRun) {
        String key = recordKey(job);
        return run(etcd -> etcd.putIf(Etcd.holds(key, expected), Etcd.put(key, next, 0)));
    }

    @Override
    public CompletableFuture<Boolean> writeMember(
            JobId member, @Nullable String expected, String next, Listing listing, boolean startsRun) {
        return run(
                etcd -> membersOf(member.job(), member.kind()).write(etcd, member.member(), expected, next, listing));
    }

    @Override
    public CompletableFuture<Boolean> deleteMember(JobId member, String expected) {
        return run(etcd -> membersOf(member.job(), member.kind())
                .delete(etcd, member.member(), expected, historyFolder(member.name())));
    }

    @Override
    public CompletableFuture<Due> takeDue(String job, JobId.Kind kind, Instant now, int limit, Instant until) {
        return run(etcd -> membersOf(job, kind).take(etcd, now, limit, until));
    }

    @Override
    public CompletableFuture<List<String>> listKeys(String job, boolean failing, String from, int limit) {
        return run(etcd -> membersOf(job, JobId.Kind.KEY).list(etcd, failing, from, limit));
    }

    @Override
    public CompletableFuture<List<String>> firstDueKeys(String job, int limit) {
        return run(etcd -> membersOf(job, JobId.Kind.KEY).firstDue(etcd, limit));
    }

    @Override
    public CompletableFuture<List<String>> runningKeys(String job) {
        // To etcd, a limit of 0 means none.
        return names(locks + escape(JobId.key(job, "").name()), 0, this::nameOf).thenApply(held -> held.keysOf(job));
    }

    @Override
    public boolean isSilent(String job) {
        return endpoints.areSilent();
    }

    @Override
    public CompletableFuture<Boolean> appendHistory(String job, String entry, int keep) {
        List<Compare> conditions =
                JobId.parseMember(job).isPresent() ? List.of(Etcd.exists(recordKey(job))) : List.of();
        return run(etcd -> new HistoryKeys(etcd, historyFolder(job)).append(conditions, entry, keep));
    }

    @Override
    public CompletableFuture<Optional<List<String>>> readHistory(String job, int limit) {
        return run(etcd -> new HistoryKeys(etcd, historyFolder(job)).read(limit));
    }

    @Override
    public CompletableFuture<LockNames> lockNames(int limit) {
        return names(locks, MAX_KEYS_LISTED, this::nameOf);
    }

    @Override
    public CompletableFuture<LockNames> recordNames(int limit) {
        return names(jobs, limit, key -> Text.unescape(key.substring(jobs.length())));
    }

    @Override
    public Optional<String> commandToDelete(String job) {
        List<String> folders = new ArrayList<>(List.of(historyFolder(job)));
        if (JobId.parse(job).isJob()) {
            folders.add(memberFolders + escape(job) + "/");
            Stream.of(JobId.Kind.KEY, JobId.Kind.SHARD)
                    .forEach(kind -> folders.add(histories + escape(new JobId(job, kind, "").name())));
        }
        return Optional.of("etcdctl del " + shellWord(recordKey(job))
                + folders.stream()
                        .map(folder -> " && etcdctl del --prefix " + shellWord(folder))
                        .collect(Collectors.joining()));
    }

    @Override
    public CompletableFuture<LockState> inspect(String name) {
        return run(etcd -> etcd.readQueue(folder(name)).thenCompose(queue -> {
            List<ClaimQueue.Entry> holders = queue.holders();
            return Futures.all(
                    holders.stream()
                            .limit(LockState.MAX_LISTED)
                            .map(holder -> describe(etcd, holder))
                            .toList(),
                    described -> LockState.of(
                            described,
                            queue.entries().size() - holders.size(),
                            queue.entries().stream()
                                    .filter(entry -> !holders.contains(entry))
                                    .map(ClaimQueue.Entry::token)));
        }));
    }

    /** Unlike an inspection, it needs no call for each holder. */
    @Override
    public CompletableFuture<List<Scope>> claimedScopes(String name) {
        return run(etcd -> etcd.readQueue(folder(name))
                .thenApply(queue ->
                        queue.entries().stream().map(ClaimQueue.Entry::scope).toList()));
    }

    @Override
    public CompletableFuture<Boolean> evict(String name, String digest) {
        return run(etcd -> etcd.readQueue(folder(name))
                .thenCompose(queue -> queue.holders().stream()
                        .filter(holder -> TokenFormat.digestOf(holder.token()).equals(digest))
                        .findAny()

                        // It may be moving from its waiting lease to its holding one, whose id differs in the last bit.
                        .map(holder -> etcd.revoke(holder.lease())
                                .thenCombine(etcd.revoke(holder.lease() ^ 1), Boolean::logicalOr))
                        .orElseGet(() -> completedFuture(false))));
    }

    /** Replaces the certificates. Locks are kept, since a lease does not belong to a connection. */
    public void useTls(SslContext tls) {
        endpoints.useTls(tls);
    }

    @Override
    public void disconnect() {
        endpoints.disconnect();
    }

    @Override
    public void close() {
        endpoints.close();
    }

    /**
     * Takes and releases a lock that nobody else wants. A JVM's first such round loads much of gRPC and protobuf, which on a
     * busy machine takes over a second. With a job's lock in hand, that would keep the whole fleet from the next tick.
     */
    private void warmUp() {
        Claim claim = new Claim(LockRequest.exclusive("warm-up:" + UUID.randomUUID()), Duration.ofSeconds(2), "nobody");
        var unused = acquire(claim).thenCompose(granted -> release(claim));
    }

    private static CompletableFuture<LockState.Holder> describe(Etcd etcd, ClaimQueue.Entry holder) {
        return etcd.timeLeft(holder.lease())
                .thenApply(left -> LockState.Holder.of(holder.token(), holder.scope(), left));
    }

    private <T> CompletableFuture<T> run(Function<Etcd, CompletableFuture<T>> operation) {
        return OperationCalls.run(endpoints, calls -> operation.apply(new Etcd(calls)));
    }

    private CompletableFuture<LockNames> names(String folder, int maxKeys, UnaryOperator<String> nameOfKey) {
        return run(etcd -> etcd.read(Etcd.under(folder).setKeysOnly(true).setLimit(maxKeys))
                .thenApply(read -> new LockNames(
                        read.getKvsList().stream()
                                .map(stored -> nameOfKey.apply(stored.getKey().toStringUtf8()))
                                .collect(Collectors.toSet()),
                        !read.getMore())));
    }

    private MemberFolder membersOf(String job, JobId.Kind kind) {
        return membersByFolder.computeIfAbsent(
                memberFolders + escape(job) + "/" + Text.word(kind) + "s/", MemberFolder::new);
    }

    private String recordKey(String job) {
        return JobId.parseMember(job)
                .map(member -> membersOf(member.job(), member.kind()).record(member.member()))
                .orElseGet(() -> jobs + escape(job));
    }

    private String historyFolder(String job) {
        return histories + escape(job) + "/";
    }

    private ClaimKey claimKey(Claim claim) {
        return new ClaimKey(claim, folder(claim.name()));
    }

    private String folder(String name) {
        return locks + escape(name) + "/";
    }

    private String nameOf(String key) {
        return Text.unescape(StoredNames.restoreMarks(key.substring(locks.length(), key.lastIndexOf('/'))));
    }

    private static String escape(String name) {
        return StoredNames.escape(name, c -> c == '%' || c == '/');
    }
}

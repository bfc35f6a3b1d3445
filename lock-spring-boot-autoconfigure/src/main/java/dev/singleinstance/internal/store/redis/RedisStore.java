package dev.singleinstance.internal.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockNames;
import dev.singleinstance.internal.store.LockState;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.Standing;
import dev.singleinstance.internal.store.Waker;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** The store's steps as Redis commands. */
public final class RedisStore implements LockStore {

    private static final Log log = LogFactory.getLog(RedisStore.class);
    private static final Pattern EVICTING_POLICY = Pattern.compile("maxmemory_policy:(?!noeviction)(\\S+)");

    private final Keys keys;
    private final int minReplicas;
    private final Timekeeper time;
    private final Connector connector;
    private final Conditionals conditionals = new Conditionals();
    private final CompletableFuture<Link> firstLink = new CompletableFuture<>();
    private final Topology topology;
    private final LockCommands locks;
    private final OperatorCommands operator;
    private final Wakeups wakeups;

    /** Starts to connect, and does not wait. */
    public RedisStore(Deployment deployment, String keyPrefix, int minReplicas, Duration timeout, Timekeeper time) {
        this.keys = new Keys(keyPrefix, deployment.isCluster());
        this.locks = new LockCommands(keys, conditionals);
        this.minReplicas = minReplicas;
        this.time = time;
        this.connector = new Connector(deployment.client(), timeout, time);
        this.topology = deployment.isCluster()
                ? new ClusterTopology(
                        deployment.addresses(), connector, address -> node(List.of(address)), timeout, time)
                : new Topology.Single(node(deployment.addresses()));
        this.operator = new OperatorCommands(keys, conditionals);
        this.wakeups = new Wakeups(keys, topology, minReplicas > 0, time);
        var unusedCheck = firstLink.thenAccept(this::inspect);
        var unusedLink = topology.nodeFor("").link(Lane.COMMANDS);
    }

    @Override
    public CompletableFuture<Boolean> acquire(Claim claim) {
        return confirmedStep(
                claim, granted -> granted, redis -> locks.acquire(releasingIfAbandoned(redis, claim), claim));
    }

    @Override
    public CompletableFuture<Standing> queue(Claim claim, Duration patience, Waker waker) {
        if (wakeups.hasWaiterOn(claim.name())) {
            // The bare attempt could only fail.
            claim.markListed();
        }

        BiConsumer<@Nullable Standing, @Nullable Throwable> forgetUnlessWaiting = (standing, failure) -> {
            if (standing != Standing.WAITING) {
                wakeups.forget(claim);
            }
        };
        // On the commands too, which can go on to expect the waiter after the caller has given up.
        CompletableFuture<Standing> answer = confirmedStep(
                claim,
                Standing.GRANTED::equals,
                redis -> locks.queue(
                                releasingIfAbandoned(redis, claim), claim, patience, () -> wakeups.expect(claim, waker))
                        .whenComplete(forgetUnlessWaiting));
        var unused = answer.whenComplete(forgetUnlessWaiting);
        return answer;
    }

    @Override
    public CompletableFuture<Boolean> renew(Claim claim) {
        return confirmedStep(claim, renewed -> renewed, redis -> locks.renew(redis, claim));
    }

    @Override
    public CompletableFuture<List<Boolean>> renewTogether(List<Claim> claims) {
        List<CompletableFuture<List<Claim>>> batches = claims.stream()
                .filter(claim -> !claim.isListed())
                .collect(Collectors.groupingBy(
                        claim -> keys.cluster() ? ClusterTopology.slotOf(keys.lock(claim.name())) : 0))
                .values()
                .stream()
                .filter(batch -> batch.size() > 1)
                .map(batch -> confirmedStep(
                        batch.get(0), renewed -> !renewed.isEmpty(), redis -> locks.renewBare(redis, batch)))
                .toList();
        return Futures.all(batches, results -> {
            Set<Claim> renewed = results.stream().flatMap(List::stream).collect(Collectors.toSet());
            return claims.stream().map(renewed::contains).toList();
        });
    }

    @Override
    public CompletableFuture<?> release(Claim claim) {
        wakeups.forget(claim);
        return step(keys.lock(claim.name()), redis -> locks.release(redis, claim));
    }

    @Override
    public CompletableFuture<OptionalLong> fence(Claim claim) {
        return confirmedStep(claim, OptionalLong::isPresent, redis -> locks.fence(redis, claim));
    }

    @Override
    public CompletableFuture<Optional<String>> readRecord(String job) {
        String key = keys.record(job);
        return step(key, redis -> redis.send("GET", key).thenApply(Reply::text));
    }

    @Override
    public CompletableFuture<Boolean> writeRecord(
            String job, @Nullable String expected, String next, boolean startsRun) {
        String key = keys.record(job);
        if (!startsRun || minReplicas == 0) {
            return step(key, redis -> conditionals.replace(redis, key, expected, next));
        }
        Function<Exchange, CompletableFuture<Boolean>> undo = redis -> expected == null
                ? conditionals.delete(redis, key, next)
                : conditionals.replace(redis, key, next, expected);
        return Exchange.run(
                topology,
                key,
                Lane.CONFIRMED_COMMANDS,
                redis -> conditionals.replace(redis, key, expected, next).thenCompose(written -> {
                    if (!written) {
                        return completedFuture(false);
                    }
                    // A write is undone only when no repeat of it will follow, which a late undo could take back.
                    redis.ifAbandoned(behind -> {
                        var unused = undo.apply(behind);
                    });
                    return redis.confirm(minReplicas)
                            .thenApply(confirmed -> true)
                            .exceptionallyCompose(failure -> Errors.of(failure).isEmpty()
                                    ? failedFuture(failure)
                                    : undo.apply(redis).handle((undone, ignored) -> {
                                        throw new CompletionException(failure);
                                    }));
                }));
    }

    @Override
    public CompletableFuture<LockNames> lockNames(int limit) {
        Set<String> names = ConcurrentHashMap.newKeySet();
        List<CompletableFuture<Boolean>> scans = topology.primaries().stream()
                .map(node -> Exchange.run(
                        new Topology.Single(node), "", Lane.COMMANDS, redis -> operator.scan(redis, names, limit)))
                .toList();
        return Futures.all(scans, complete -> new LockNames(names, !complete.contains(false)));
    }

    @Override
    public CompletableFuture<LockState> inspect(String name) {
        return step(keys.lock(name), redis -> operator.inspect(redis, name));
    }

    @Override
    public CompletableFuture<Boolean> evict(String name, String digest) {
        return step(keys.lock(name), redis -> operator.evict(redis, name, digest));
    }

    @Override
    public void close() {
        connector.close();
    }

    private <T> CompletableFuture<T> step(String key, Function<Exchange, CompletableFuture<T>> step) {
        return Exchange.run(topology, key, Lane.COMMANDS, step);
    }

    /** A step whose success counts only once the replicas have it. */
    private <T> CompletableFuture<T> confirmedStep(
            Claim claim, Predicate<T> isSuccess, Function<Exchange, CompletableFuture<T>> step) {
        String key = keys.lock(claim.name());
        if (minReplicas == 0) {
            return step(key, step);
        }
        return Exchange.run(
                topology,
                key,
                Lane.CONFIRMED_COMMANDS,
                redis -> step.apply(redis)
                        .thenCompose(result -> isSuccess.test(result)
                                ? redis.confirm(minReplicas).thenApply(confirmed -> result)
                                : completedFuture(result)));
    }

    private Exchange releasingIfAbandoned(Exchange redis, Claim claim) {
        redis.ifAbandoned(behind -> {
            var unused = locks.release(behind, claim);
        });
        return redis;
    }

    private Node node(List<RedisURI> addresses) {
        return new Node(lane -> connector.connectToPrimary(addresses, lane).thenApply(link -> {
            firstLink.complete(link);
            return link;
        }));
    }

    /** Runs when Redis is first reached. A user who may not ask for INFO gets no warning. */
    private void inspect(Link link) {
        var unusedInfo = link.send(List.of("INFO", "memory"))
                .thenAcceptAsync(
                        reply -> {
                            Matcher policy =
                                    EVICTING_POLICY.matcher(reply.text().orElse(""));
                            if (policy.find()) {
                                log.warn(
                                        "Redis has maxmemory-policy " + policy.group(1)
                                                + ", so it can evict a lock that is held, and a job can"
                                                + " then run twice. Set noeviction, or give locks their own Redis with lock.redis.connection-factory.");
                            }
                        },
                        time::offload);
        // Finds the release command now: an undo sent to a server that has stopped answering cannot try several.
        var unusedProbe = release(new Claim(LockRequest.exclusive("probe"), Duration.ZERO, "nobody"));
    }
}

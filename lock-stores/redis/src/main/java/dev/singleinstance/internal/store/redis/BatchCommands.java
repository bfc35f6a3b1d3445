package dev.singleinstance.internal.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.store.Claim;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The commands that renew many claims at once. They only save work: whatever a server refuses here is done
 * one by one instead.
 */
record BatchCommands(KeyLayout keys, ConditionalCommands conditional) {

    private static final Script EXTEND_BARE = new Script("extend-all");
    private static final Script EXTEND_LISTED = new Script("extend-listed");

    /** The claims share a ttl. On a Cluster they share only a node, so each needs a command of its own. */
    CompletableFuture<List<Boolean>> renewBare(Exchange redis, List<Claim> claims) {
        Duration ttl = claims.get(0).ttl();
        if (keys.cluster()) {
            // A key that has moved is renewed alone, so that a silent node cannot hold up the batch.
            redis.followNoRedirections();
            return Futures.all(
                    claims.stream()
                            .map(claim -> unlessRefused(
                                    conditional.extend(redis, keys.lock(claim.name()), claim.token(), ttl), false))
                            .toList(),
                    Function.identity());
        }
        List<String> arguments = new ArrayList<>(List.of(Long.toString(ttl.toMillis())));
        claims.forEach(claim -> arguments.add(claim.token()));
        List<String> locks =
                claims.stream().map(claim -> keys.lock(claim.name())).toList();
        return results(redis.eval(EXTEND_BARE, locks, arguments), claims, claims);
    }

    CompletableFuture<List<Boolean>> renewListed(Exchange redis, List<Claim> claims) {

        List<String> ledgers = new ArrayList<>();
        List<String> arguments =
                new ArrayList<>(List.of(Long.toString(claims.get(0).ttl().toMillis())));
        List<Claim> sent = new ArrayList<>();
        Map<String, List<Claim>> byName = claims.stream().collect(Collectors.groupingBy(Claim::name));
        byName.forEach((name, ofName) -> {
            ledgers.addAll(keys.ledger(name));
            arguments.add(Integer.toString(ofName.size()));
            ofName.forEach(claim -> arguments.add(claim.token()));
            sent.addAll(ofName);
        });
        return results(redis.eval(EXTEND_LISTED, ledgers, arguments), sent, claims);
    }

    /** A script answers with a digit for each claim, in the order in which they were sent. */
    private static CompletableFuture<List<Boolean>> results(
            CompletableFuture<Reply> reply, List<Claim> sent, List<Claim> asked) {
        return unlessRefused(reply.thenApply(answer -> answer.values().get(0)), "")
                .thenApply(digits -> {
                    Set<Claim> extended = new HashSet<>();
                    for (int i = digits.indexOf('1'); i >= 0; i = digits.indexOf('1', i + 1)) {
                        extended.add(sent.get(i));
                    }
                    return asked.stream().map(extended::contains).toList();
                });
    }

    private static <T> CompletableFuture<T> unlessRefused(CompletableFuture<T> answer, T otherwise) {
        return answer.exceptionallyCompose(
                failure -> isRefusal(failure) ? completedFuture(otherwise) : failedFuture(failure));
    }

    private static boolean isRefusal(Throwable failure) {
        return !ErrorReply.of(failure).isEmpty() && !ErrorReply.isOutage(ErrorReply.of(failure));
    }
}

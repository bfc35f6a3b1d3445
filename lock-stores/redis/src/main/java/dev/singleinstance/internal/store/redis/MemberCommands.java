package dev.singleinstance.internal.store.redis;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.joining;

import dev.singleinstance.internal.store.InspectionStore;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.MemberStore.Due;
import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.internal.store.RefusedException;
import dev.singleinstance.internal.store.WaveStore;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The operations for keys and shards. A job's records are the fields of one hash. So a script can declare every key that it
 * touches, and a million records add nothing to a {@code SCAN}.
 */
record MemberCommands(KeyLayout keys, Dispatcher dispatcher, SlotMoves moves) {

    private static final Script WRITE = new Script("members", "write-member");
    private static final Script DELETE = new Script("members", "delete-member");
    private static final Script TAKE = new Script("members", "take-due");
    private static final Script WAVE = new Script("members", "wave");
    private static final Script LIST_RUNNING = new Script("members", "running-keys");
    private static final Script APPEND = new Script("append-member-history");

    /** The flags of {@code write-member.lua}. */
    private static final int SCHEDULED = 1;

    private static final int FAILING = 2;
    private static final int RUNNING = 4;

    /** Lua passes at most 8,000 arguments to a command. */
    private static final int MAX_TAKEN = 1000;

    CompletableFuture<Optional<String>> read(JobId member) {
        String key = keys.records(member.job(), member.kind());
        return dispatcher.plain(
                key,
                redis -> explained(redis.send("HGET", key, member.member())).thenApply(Reply::text));
    }

    CompletableFuture<Boolean> write(
            JobId member, @Nullable String expected, String next, Listing listing, boolean startsRun) {
        List<String> names = keys.members(member.job(), member.kind());
        String due = listing.due().map(MemberCommands::millis).orElse("");
        int flags = flagsOf(listing);
        AtomicInteger flagsBefore = new AtomicInteger();
        Function<Exchange, CompletableFuture<Boolean>> write =
                redis -> run(redis, WRITE, names, arguments(member, expected, next, due, flags))
                        .thenApply(reply -> {
                            flagsBefore.set(flags ^ ((int) reply.number() & (SCHEDULED | FAILING | RUNNING)));
                            return reply.applied();
                        });
        if (!startsRun) {
            return dispatcher.plain(names.get(0), write);
        }
        // A run was about to start, so the undo makes the member due at once.
        return dispatcher.confirmedOrUndone(
                names.get(0),
                write,
                redis -> expected == null
                        ? delete(redis, member, next)
                        : run(redis, WRITE, names, arguments(member, next, expected, "0", flagsBefore.get())));
    }

    CompletableFuture<Boolean> delete(JobId member, String expected) {
        return dispatcher.plain(keys.records(member.job(), member.kind()), redis -> delete(redis, member, expected));
    }

    CompletableFuture<Due> takeDue(String job, JobId.Kind kind, Instant now, int limit, Instant until) {
        List<String> names = keys.members(job, kind);
        String most = Integer.toString(Math.min(limit, MAX_TAKEN));
        return dispatcher.plain(
                names.get(0),
                redis -> run(redis, TAKE, names, millis(now), most, millis(until))
                        .thenApply(MemberCommands::taken));
    }

    CompletableFuture<List<Boolean>> wave(Exchange redis, List<WaveStore.Move> moves) {
        List<String> names =
                new ArrayList<>(keys.members(moves.get(0).write().key().job(), JobId.Kind.KEY));
        List<String> arguments = new ArrayList<>();
        for (WaveStore.Move move : moves) {
            WaveStore.KeyWrite write = move.write();
            Collections.addAll(
                    names,
                    keys.lock(move.claim().name()),
                    keys.history(write.key().name()));
            Collections.addAll(
                    arguments,
                    write.key().member(),
                    move.claim().token(),
                    move.starts() ? Long.toString(move.claim().ttl().toMillis()) : "",
                    write.expected(),
                    Objects.requireNonNullElse(write.next(), ""),
                    write.listing().due().map(MemberCommands::millis).orElse(""),
                    Integer.toString(flagsOf(write.listing())));
        }
        return redis.eval(WAVE, names, arguments)
                .thenApply(reply -> reply.values()
                        .get(0)
                        .chars()
                        .mapToObj(digit -> digit == '1')
                        .toList());
    }

    CompletableFuture<List<String>> listKeys(String job, boolean failing, String from, int limit) {
        String key = keys.members(job, JobId.Kind.KEY).get(failing ? 3 : 2);
        return dispatcher.plain(
                key,
                redis -> explained(
                                redis.send("ZRANGEBYLEX", key, "[" + from, "+", "LIMIT", "0", Integer.toString(limit)))
                        .thenApply(Reply::values));
    }

    CompletableFuture<List<String>> firstDueKeys(String job, int limit) {
        String key = keys.members(job, JobId.Kind.KEY).get(1);
        return dispatcher.plain(
                key,
                redis -> explained(redis.send("ZRANGE", key, "0", Integer.toString(limit - 1)))
                        .thenApply(Reply::values));
    }

    /** From a set of their own, since finding their locks would take a scan of the whole server. */
    CompletableFuture<List<String>> runningKeys(String job) {
        List<String> names = keys.members(job, JobId.Kind.KEY);
        return dispatcher.plain(
                names.get(0), redis -> run(redis, LIST_RUNNING, names).thenApply(Reply::values));
    }

    CompletableFuture<Boolean> appendHistory(JobId member, String entry, int keep) {
        List<String> names = List.of(keys.records(member.job(), member.kind()), keys.history(member.name()));
        List<String> kept = HistoryCommands.keptBeforeAdding(keep);
        return dispatcher.plain(
                names.get(0),
                redis -> ErrorReply.optional(
                                run(redis, APPEND, names, member.member(), entry, kept.get(0), kept.get(1)))
                        .thenApply(Reply::applied));
    }

    /** The arguments of {@code redis-cli} that delete a job's keys and shards. The script spells histories as {@link KeyLayout} does. */
    String commandToDeleteAll(String job) {
        return "EVAL \"for i = 1, 6, 5 do for _, id in ipairs(redis.call('HKEYS', KEYS[i])) do redis.call('DEL',"
                + " KEYS[i]:sub(1, -2) .. '-history:' .. id:gsub('[%%{}]', {['%'] = '%25', ['{'] = '%7B', ['}'] = '%7D'}))"
                + " end end return redis.call('DEL', unpack(KEYS))\" 10 "
                + Stream.of(JobId.Kind.KEY, JobId.Kind.SHARD)
                        .flatMap(kind -> keys.members(job, kind).stream())
                        .map(InspectionStore::shellWord)
                        .collect(joining(" "));
    }

    private CompletableFuture<Boolean> delete(Exchange redis, JobId member, String expected) {
        List<String> names = new ArrayList<>(keys.members(member.job(), member.kind()));
        names.add(keys.history(member.name()));
        return run(redis, DELETE, names, member.member(), expected).thenApply(Reply::applied);
    }

    private CompletableFuture<Reply> run(Exchange redis, Script script, List<String> names, String... arguments) {
        return explained(moves.sitOut(() -> script.run(redis, names, arguments)));
    }

    private static CompletableFuture<Reply> explained(CompletableFuture<Reply> reply) {
        return reply.exceptionallyCompose(failure -> failedFuture(
                ErrorReply.isUnavailable(ErrorReply.of(failure))
                        ? new RefusedException(
                                "Keys and shards need scripts, hashes and sorted sets, but Redis refuses ("
                                        + ErrorReply.of(failure)
                                        + "). Allow +eval +evalsha +del +hget +hmget +hset +hdel +zadd +zrem"
                                        + " +zrange +zrangebylex +zrangebyscore.")
                        : failure));
    }

    private static String[] arguments(JobId member, @Nullable String expected, String next, String due, int flags) {
        return expected == null
                ? new String[] {member.member(), next, due, Integer.toString(flags)}
                : new String[] {member.member(), next, due, Integer.toString(flags), expected};
    }

    private static int flagsOf(Listing listing) {
        return (listing.scheduled() ? SCHEDULED : 0)
                | (listing.failing() ? FAILING : 0)
                | (listing.running() ? RUNNING : 0);
    }

    private static Due taken(Reply reply) {
        List<String> values = reply.values();
        Map<String, String> records = new LinkedHashMap<>();
        for (int i = 1; i < values.size(); i += 2) {
            records.put(values.get(i), values.get(i + 1));
        }
        // A score is a double, which a server may write with an exponent.
        return new Due(
                records,
                reply.text()
                        .filter(score -> !score.isEmpty())
                        .map(score -> Instant.ofEpochMilli((long) Double.parseDouble(score))));
    }

    private static String millis(Instant instant) {
        return Long.toString(instant.toEpochMilli());
    }
}

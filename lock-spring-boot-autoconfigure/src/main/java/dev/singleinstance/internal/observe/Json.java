package dev.singleinstance.internal.observe;

import dev.singleinstance.LockStoreException;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockState;
import dev.singleinstance.internal.store.Scope;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/** The body of a response, of plain maps and text, which every JSON library writes alike. Absent values are left out. */
public final class Json {

    private final Map<String, Object> fields = new LinkedHashMap<>();

    public static Json of(String key, Object value) {
        return new Json().and(key, value);
    }

    /** The name of a key's lock is shown as its job's name and the key. */
    public static Json named(String field, String name) {
        Optional<JobId> member = JobId.parseMember(name);
        return of(field, member.map(JobId::job).orElse(name)).and("key", member.map(JobId::member));
    }

    public static Json of(String name, LockState lock) {
        return of(name, lock, false);
    }

    /** For the lock of a job that has shards, it also says which shard each holder is. */
    public static Json of(String name, LockState lock, boolean hasShards) {
        return named("name", name)
                .and(
                        "holders",
                        lock.holders().stream()
                                .map(holder -> holder(holder, hasShards))
                                .toList())
                .and("waiters", lock.waiters())
                .and("waitingInstances", lock.waiting());
    }

    public static WebEndpointResponse<Map<String, Object>> error(int status, String message) {
        return of("error", message).status(status);
    }

    /** Turns a refusal of the input, and a failure of the store or the record, into their responses. */
    public static WebEndpointResponse<Map<String, Object>> orError(
            Supplier<WebEndpointResponse<Map<String, Object>>> operation) {
        try {
            return operation.get();
        } catch (LockStoreException e) {
            return error(503, "The lock store cannot be asked. " + e.getMessage());
        } catch (IllegalArgumentException refused) {
            return error(400, String.valueOf(refused.getMessage()));
        } catch (IllegalStateException e) {
            return error(500, String.valueOf(e.getMessage()));
        }
    }

    public Json and(String key, Object value) {
        if (value instanceof Optional<?> optional) {
            optional.ifPresent(present -> and(key, present));
        } else {
            fields.put(key, plain(value));
        }
        return this;
    }

    /** For a flag that is shown only where it is true. */
    public Json flag(String key, boolean value) {
        return value ? and(key, true) : this;
    }

    public Json without(String key) {
        fields.remove(key);
        return this;
    }

    public Map<String, Object> fields() {
        return fields;
    }

    public WebEndpointResponse<Map<String, Object>> status(int status) {
        return new WebEndpointResponse<>(fields, status);
    }

    private static Object plain(Object value) {
        if (value instanceof Json json) {
            return json.fields;
        }
        if (value instanceof List<?> list) {
            return list.stream().map(Json::plain).toList();
        }
        return value instanceof Instant ? value.toString() : value;
    }

    private static Json holder(LockState.Holder holder, boolean hasShards) {
        Scope scope = holder.scope();
        Json json = of("instance", holder.instance().orElse("(another program)"))
                .and("mode", scope.mode().name().toLowerCase(Locale.ROOT));
        if (scope.permit().isPresent()) {
            json.and("permit", scope.permit());
        } else if (!scope.isWholeName()) {
            json.and("from", scope.from())
                    .and("to", scope.to())
                    .and("shard", JobSettings.shardOf(scope.from(), scope.to()).filter(shard -> hasShards));
        }
        return json.and("millisLeft", Optional.of(holder.timeLeft().toMillis()).filter(millis -> millis >= 0))
                .and("digest", holder.digest());
    }
}

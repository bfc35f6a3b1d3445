package dev.singleinstance.internal.endpoint;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.job.run.Job;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.observe.Json;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockNames;
import dev.singleinstance.internal.store.LockState;
import dev.singleinstance.internal.store.OwnNames;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.lang.Nullable;

/** {@code /actuator/locks}: who holds what, and force-release. */
@WebEndpoint(id = "locks", defaultAccess = Access.READ_ONLY)
@SuppressWarnings("deprecation") // Boot 3.5 knows an optional parameter by Spring's @Nullable, and not by JSpecify's.
public final class LocksEndpoint {

    private static final Log log = LogFactory.getLog(LocksEndpoint.class);
    private static final int MAX_LOCKS = 200;
    private static final Pattern DIGEST = Pattern.compile("[0-9a-f]{16}");

    private final JobEngine jobs;
    private final StoreCalls calls;
    private final Timekeeper time;

    public LocksEndpoint(JobEngine jobs, StoreCalls calls, Timekeeper time) {
        this.time = time;
        this.jobs = jobs;
        this.calls = calls;
    }

    /** All that are held, or the one that is named. */
    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> locks(@Nullable String name, @Nullable String key) {
        if (name != null) {
            return lock(name, key);
        }
        return Json.orError(() -> {
            LockNames found = Futures.await(calls.lockNames(MAX_LOCKS));
            List<String> names = found.names().stream()
                    .filter(lock -> !OwnNames.isDoor(lock))
                    .sorted()
                    .limit(MAX_LOCKS)
                    .toList();
            List<LockState> states = Futures.await(Futures.all(
                    names.stream()
                            .map(lock -> inspect(lock, found.names().contains(OwnNames.doorOf(lock))))
                            .toList(),
                    all -> all));
            List<Json> held = IntStream.range(0, names.size())
                    .filter(i -> !states.get(i).holders().isEmpty())
                    .mapToObj(i -> describe(names.get(i), states.get(i)))
                    .toList();
            return Json.of("now", time.now())
                    .and("locks", held)
                    .and("truncated", !found.complete() || found.names().size() > MAX_LOCKS)
                    .status(200);
        });
    }

    /** With a key, the name is that of its job. */
    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> lock(@Selector String name, @Nullable String key) {
        return with(
                name,
                key,
                lock -> describe(lock, Futures.await(inspect(lock, key == null)))
                        .and("now", time.now())
                        .status(200));
    }

    /** The name is in the body, because a path cannot carry every name. */
    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> forceRelease(
            SecurityContext security, String name, String digest, @Nullable String key) {
        String quoted = digest.strip().toLowerCase(Locale.ROOT);
        if (!DIGEST.matcher(quoted).matches()) {
            return Json.error(400, "A digest is the 16 hexadecimal digits that this endpoint shows for a holder");
        }
        if (OwnNames.jobLimitedBy(name).isPresent()) {
            return Json.error(
                    400,
                    "This permit belongs to a run of a key or a shard. Stop that run, or force-release its own lock.");
        }
        return with(name, key, lock -> {
            if (!jobs.forceRelease(lock, quoted)) {
                return Json.error(
                        409,
                        "No holder of " + quote(lock) + " has that digest now. Look again before you repeat this.");
            }
            log.warn("The lock " + quote(lock) + " was force-released " + Operator.by(security));
            return Json.named("name", lock).and("released", true).status(200);
        });
    }

    private CompletableFuture<LockState> inspect(String name, boolean mayHaveDoor) {
        return mayHaveDoor
                ? calls.inspect(name).thenCombine(calls.inspect(OwnNames.doorOf(name)), LockState::with)
                : calls.inspect(name);
    }

    private Json describe(String name, LockState lock) {
        Optional<Job> job = jobs.registry().find(JobId.parse(name).job());
        return Json.of(
                        name,
                        lock,
                        job.filter(own -> own.settings().shards() > 1).isPresent())
                .flag("job", job.isPresent())
                .and("limitOf", OwnNames.jobLimitedBy(name));
    }

    private WebEndpointResponse<Map<String, Object>> with(
            String name, @Nullable String key, Function<String, WebEndpointResponse<Map<String, Object>>> operation) {
        if (!Text.isWellFormed(name) || (key != null && !Text.isWellFormed(key))) {
            return Json.error(400, "No lock has this name, which has half of a surrogate pair");
        }

        return Json.orError(
                () -> operation.apply(key == null ? name : JobId.key(name, key).name()));
    }
}

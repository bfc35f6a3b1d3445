package dev.singleinstance.internal.endpoint;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.endpoint.JobDescriptions.Description;
import dev.singleinstance.internal.handle.ManualRuns;
import dev.singleinstance.internal.history.HistoryEntry;
import dev.singleinstance.internal.job.record.RunRequest;
import dev.singleinstance.internal.job.run.Job;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.observe.Json;
import dev.singleinstance.internal.store.JobId;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.lang.Nullable;

/**
 * {@code /actuator/singleinstance}: every job as the store has it, its history, and an operator's actions. A job can be named
 * in the path or as a parameter, because a path cannot carry every name.
 */
@WebEndpoint(id = "singleinstance", defaultAccess = Access.READ_ONLY)
@SuppressWarnings("deprecation") // Boot 3.5 knows an optional parameter by Spring's @Nullable, and not by JSpecify's.
public final class JobsEndpoint {
    private static final int PAGE = 20;
    private static final int MOST_TICKS = 200;

    private final JobEngine jobs;
    private final ManualRuns runs;
    private final StoreCalls calls;
    private final Timekeeper time;
    private final String instance;
    private final JobDescriptions descriptions;
    private final MemberDescriptions members;
    private final HistoryPages history;
    private final Overview overview;
    private final JobActions actions;
    private final UnownedRecords unowned;

    public JobsEndpoint(
            JobEngine jobs, ManualRuns runs, StoreCalls calls, Timekeeper time, String instance, int historySize) {
        this.jobs = jobs;
        this.runs = runs;
        this.calls = calls;
        this.time = time;
        this.instance = instance;
        this.descriptions = new JobDescriptions(jobs, runs, calls, time);
        this.members = new MemberDescriptions(jobs, calls);
        this.history = new HistoryPages(calls, historySize);
        this.overview = new Overview(jobs, descriptions, calls, historySize);
        this.actions = new JobActions(jobs, runs, calls, time);
        this.unowned = new UnownedRecords(jobs, calls, time);
    }

    /** One job, a page of jobs, or all of them. */
    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> jobs(
            @Nullable String job,
            @Nullable Integer limit,
            @Nullable Integer offset,
            @Nullable String search,
            @Nullable String before,
            @Nullable String key,
            @Nullable String from,
            @Nullable Boolean failing,
            @Nullable Integer shard,
            @Nullable String requestId,
            @Nullable String ticksUpTo) {
        if (job != null) {
            return job(job, limit, search, before, key, from, failing, shard, requestId, ticksUpTo);
        }
        return Json.orError(() -> {
            if (limit == null && offset == null && search == null) {
                return unowned.addTo(Json.of("now", time.now()).and("jobs", descriptions.ofAll()))
                        .status(200);
            }
            return overview.page(
                            Objects.requireNonNullElse(search, "").strip(),
                            atLeast(0, "offset", offset, 0),
                            atLeast(1, "limit", limit, PAGE))
                    .and("now", time.now())
                    .and("instance", instance)
                    .and("stranded", unowned.stranded())
                    .status(200);
        });
    }

    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> job(
            @Selector String job,
            @Nullable Integer limit,
            @Nullable String search,
            @Nullable String before,
            @Nullable String key,
            @Nullable String from,
            @Nullable Boolean failing,
            @Nullable Integer shard,
            @Nullable String requestId,
            @Nullable String ticksUpTo) {
        return with(job, key, known -> {
            int size = atLeast(1, "limit", limit, PAGE);
            String cursor = before == null || before.isBlank() ? null : before.strip();
            if (cursor != null && !HistoryEntry.ID.matcher(cursor).matches()) {
                return Json.error(400, "The parameter 'before' takes the historyNext of an earlier response");
            }
            boolean keyed = jobs.registry().jobOf(known).settings().keyed();
            if (!keyed && (from != null || failing != null || search != null)) {
                return hasNoKeys(job);
            }
            if (requestId != null) {
                return fate(known, JobActions.request(requestId, null)).status(200);
            }
            if (ticksUpTo != null) {
                return Json.of(
                                "ticks",
                                runs.ticksUpTo(
                                        known,
                                        JobActions.instant("ticksUpTo", ticksUpTo)
                                                .orElseThrow(),
                                        Math.min(size, MOST_TICKS)))
                        .status(200);
            }
            if (key != null) {
                return ifStored(
                        known,
                        () -> withHistory(known, members.of(known), size, cursor)
                                .status(200));
            }
            var description = descriptions.of(jobs.registry().jobOf(known));
            if (shard != null) {
                if (description.shards() == 1 || shard < 0 || shard >= description.shards()) {
                    return Json.error(400, "Job " + quote(job) + " has no shard " + shard);
                }
                JobId member = known.forShard(shard);
                return withHistory(member, members.of(member), size, cursor).status(200);
            }
            Json json = withHistory(known, description, size, cursor);
            if (keyed) {
                members.addKeys(
                        json, known, failing != null && failing, text("search", search), text("from", from), size);
            } else if (description.shards() > 1) {
                members.addShards(json, known, description.shards());
            }
            return json.status(200);
        });
    }

    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> actOnAnyName(
            SecurityContext security,
            String job,
            String action,
            @Nullable String scheduledAt,
            @Nullable String key,
            @Nullable String requestId,
            @Nullable String notAfter) {
        return act(security, job, action, scheduledAt, key, requestId, notAfter);
    }

    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> act(
            SecurityContext security,
            @Selector String job,
            String action,
            @Nullable String scheduledAt,
            @Nullable String key,
            @Nullable String requestId,
            @Nullable String notAfter) {
        String verb = action.strip().toLowerCase(Locale.ROOT);
        return with(job, key, known -> {
            RunRequest request = JobActions.request(requestId, notAfter);
            if (verb.equals("run")) {
                Optional<Instant> tick = JobActions.instant("scheduledAt", scheduledAt);
                // A key that is not scheduled has no record in which to remember the id.
                return requestId == null
                        ? actions.run(known, tick, request, security)
                        : ifStored(known, () -> actions.run(known, tick, request, security));
            }
            if (!List.of("pause", "resume", "stop", "unschedule").contains(verb)) {
                return Json.error(
                        400, "The action must be pause, resume, run, stop or unschedule, but is " + quote(action));
            }
            if (requestId != null) {
                return Json.error(400, "Only the action run takes a requestId");
            }
            if (verb.equals("stop")) {
                return actions.stop(
                        known, JobActions.instant("scheduledAt", scheduledAt), request.notAfter(), security);
            }
            if (scheduledAt != null) {
                return Json.error(400, "Only the actions run and stop take a scheduledAt");
            }
            if (verb.equals("unschedule")) {
                return ifStored(known, () -> actions.unschedule(known, request.notAfter(), security));
            }
            return ifStored(
                    known,
                    () -> actions.setPaused(
                            known,
                            verb.equals("pause"),
                            request.notAfter(),
                            security,
                            () -> describe(known).json()));
        });
    }

    /** Gives the operation the job, or its key if one is named. */
    private WebEndpointResponse<Map<String, Object>> with(
            String name, @Nullable String key, Function<JobId, WebEndpointResponse<Map<String, Object>>> operation) {
        Job job = jobs.registry().find(name).orElse(null);
        if (job == null) {
            return Json.error(404, "This instance has no job " + quote(name));
        }
        if (key != null && !job.settings().keyed()) {
            return hasNoKeys(name);
        }
        return Json.orError(
                () -> operation.apply(key == null ? job.id() : job.id().forKey(key)));
    }

    /** To pause a misspelt key would look like a success, and leave the right one running. */
    private WebEndpointResponse<Map<String, Object>> ifStored(
            JobId job, Supplier<WebEndpointResponse<Map<String, Object>>> operation) {
        return job.key().isPresent()
                        && Futures.await(calls.readRecord(job.name())).isEmpty()
                ? Json.of("error", "Job " + quote(job.name()) + " is not scheduled")
                        .and("unscheduled", true)
                        .and("now", time.now())
                        .status(404)
                : operation.get();
    }

    /** The time is taken first, so that "not started" was still true at that time. */
    private Json fate(JobId job, RunRequest request) {
        Json json = Json.of("now", time.now());
        Optional<String> runId =
                request.runIn(Futures.await(jobs.inspect(job)).state().record());
        return json.and("started", runId.isPresent())
                .and(
                        "run",
                        runId.flatMap(id -> history.merge(describe(job), history.read(job.name())).stream()
                                .filter(entry -> entry.id().endsWith("-" + id))
                                .map(HistoryEntry::json)
                                .findFirst()));
    }

    private Description describe(JobId job) {
        return job.key().isPresent()
                ? members.of(job)
                : descriptions.of(jobs.registry().jobOf(job));
    }

    private Json withHistory(JobId job, Description description, int limit, @Nullable String before) {
        return history.addTo(description, job.name(), limit, before).and("now", time.now());
    }

    private static WebEndpointResponse<Map<String, Object>> hasNoKeys(String job) {
        return Json.error(400, "Job " + quote(job) + " has no keys, since its method has no @JobKey");
    }

    private static int atLeast(int least, String parameter, @Nullable Integer given, int otherwise) {
        if (given != null && given < least) {
            throw new IllegalArgumentException("The " + parameter + " must be at least " + least + ", but is " + given);
        }
        return given == null ? otherwise : given;
    }

    private static String text(String parameter, @Nullable String given) {
        if (given != null && !Text.isWellFormed(given)) {
            throw new IllegalArgumentException("The parameter '" + parameter + "' has half of a surrogate pair");
        }
        return given == null ? "" : given;
    }
}

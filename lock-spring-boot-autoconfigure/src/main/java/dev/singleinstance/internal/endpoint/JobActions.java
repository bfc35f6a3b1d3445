package dev.singleinstance.internal.endpoint;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.Futures;
import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.handle.ManualRuns;
import dev.singleinstance.internal.history.HistoryEntry;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RunRequest;
import dev.singleinstance.internal.job.rules.KeyChange;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.observe.Json;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockState;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeParseException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/** Pause, resume, stop, unschedule and run, for a job or a key. Bad input is an {@link IllegalArgumentException}. Each method blocks. */
record JobActions(JobEngine jobs, ManualRuns runs, StoreCalls calls, Timekeeper time) {
    private static final Log log = LogFactory.getLog(JobActions.class);

    private static final Pattern REQUEST_ID = Pattern.compile("[\\w-]{8,64}");

    static RunRequest request(@Nullable String id, @Nullable String notAfter) {
        if (id != null && !REQUEST_ID.matcher(id).matches()) {
            throw new IllegalArgumentException("A requestId is 8 to 64 letters, digits, '-' and '_', such as a UUID");
        }
        return new RunRequest(id, instant("notAfter", notAfter).orElse(Instant.MAX));
    }

    static Optional<Instant> instant(String parameter, @Nullable String text) {
        try {
            return Optional.ofNullable(text)
                    .map(given -> ZonedDateTime.parse(given.strip()).toInstant());
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException(
                    "The " + parameter + " must be an instant with a zone or offset, such as"
                            + " 2030-01-01T02:00:00Z, but is " + quote(e.getParsedString()),
                    e);
        }
    }

    WebEndpointResponse<Map<String, Object>> setPaused(
            JobId job, boolean paused, Instant notAfter, SecurityContext security, Supplier<Json> description) {
        if (time.now().isAfter(notAfter) || !Futures.await(jobs.setPaused(job, paused, notAfter))) {
            return tooLate(notAfter);
        }
        log.info("Job " + quote(job.name()) + " was " + (paused ? "paused " : "resumed ") + Operator.by(security));
        return description.get().status(200);
    }

    WebEndpointResponse<Map<String, Object>> stop(
            JobId job, Optional<Instant> tick, Instant notAfter, SecurityContext security) {
        if (time.now().isAfter(notAfter)) {
            return tooLate(notAfter);
        }
        if (!Futures.await(jobs.stop(job, tick, Operator.name(security)))) {
            return Json.error(
                    409,
                    "Job " + quote(job.name()) + " has no run in progress"
                            + tick.map(at -> " for " + at).orElse(""));
        }
        log.info("Job " + quote(job.name()) + " was told to stop " + Operator.by(security));
        return Json.named("job", job.name()).and("stopped", true).status(200);
    }

    WebEndpointResponse<Map<String, Object>> unschedule(JobId key, Instant notAfter, SecurityContext security) {
        if (!key.isKey()) {
            return Json.error(400, "Only a key can be unscheduled, so name one in the request");
        }
        if (time.now().isAfter(notAfter)) {
            return tooLate(notAfter);
        }
        Futures.await(jobs.keys().apply(new KeyChange(key, null)));
        log.info("Job " + quote(key.name()) + " was unscheduled " + Operator.by(security));
        return Json.named("job", key.name()).and("unscheduled", true).status(200);
    }

    WebEndpointResponse<Map<String, Object>> run(
            JobId job, Optional<Instant> tick, RunRequest request, SecurityContext security) {
        ManualRuns.Call call = runs.start(job, tick.orElse(null), request)
                .orElseThrow(() -> new IllegalArgumentException("The method of job " + quote(job.name())
                        + (jobs.registry().jobOf(job).settings().keyed()
                                ? " takes a key, so name one in the request"
                                : " takes arguments, so it cannot be run from here")));
        // An @Async job may sit in its executor's queue for longer than a request should wait.
        Optional<Outcome> skip = call.verdict()
                .copy()
                .completeOnTimeout(
                        Optional.empty(), calls.timeout().multipliedBy(3).toMillis(), TimeUnit.MILLISECONDS)
                .join();
        Json accepted = Json.named("job", job.name()).and("scheduledAt", tick).and("accepted", true);
        if (skip.isEmpty()) {
            log.info("Job " + quote(job.name()) + " was run "
                    + tick.map(at -> "for " + at + " ").orElse("") + Operator.by(security));
            return accepted.and(
                            "started",
                            call.verdict().isDone() && call.verdict().join().isEmpty())
                    .status(202);
        }
        if (skip.get() == Outcome.STORE_FAILURE) {
            return Json.error(503, "The lock store cannot be asked, so job " + quote(job.name()) + " was not run");
        }
        JobRecord record = Futures.await(jobs.inspect(job)).state().record();
        if (request.runIn(record).isPresent()) {
            // The first request may have named another tick.
            return accepted.without("scheduledAt")
                    .and("started", true)
                    .and("repeated", true)
                    .status(202);
        }
        return time.now().isAfter(request.notAfter()) ? tooLate(request.notAfter()) : busy(job, record);
    }

    private WebEndpointResponse<Map<String, Object>> busy(JobId job, JobRecord record) {
        LockState lock = Futures.await(calls.inspect(job.name()));
        String holders = lock.holders().stream()
                .map(holder -> holder.instance().map(Text::quote).orElse("another program"))
                .distinct()
                .collect(Collectors.joining(", "));
        int limit = jobs.registry().jobOf(job).settings().maxConcurrent();
        if (holders.isEmpty() && job.isKey() && limit > 0) {
            return Json.error(
                    409,
                    "Job " + quote(job.job()) + " is running as many keys as its maxConcurrent allows, which is "
                            + limit);
        }
        return Json.of(job.name(), lock)
                .and(
                        "error",
                        "The lock of job " + quote(job.name()) + " is busy"
                                + (holders.isEmpty() ? "" : ": it is held by " + holders))
                .and("running", record.running().map(run -> HistoryEntry.of(run).json()))
                .status(409);
    }

    private WebEndpointResponse<Map<String, Object>> tooLate(Instant notAfter) {
        return Json.error(
                410,
                "Nothing was done, because it is " + time.now() + " here, which is past the request's notAfter, "
                        + notAfter);
    }
}

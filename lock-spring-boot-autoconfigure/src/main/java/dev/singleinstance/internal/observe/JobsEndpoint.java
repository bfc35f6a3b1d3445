package dev.singleinstance.internal.observe;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.JobRunEvent;
import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.aspect.JobMethods;
import dev.singleinstance.internal.job.Firing;
import dev.singleinstance.internal.job.Job;
import dev.singleinstance.internal.job.JobRecord;
import dev.singleinstance.internal.job.Jobs;
import dev.singleinstance.internal.job.RecordedRun;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.store.LockState;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;

/** {@code /actuator/singleinstance}: every job as the store has it, and pause, resume and run now. */
@WebEndpoint(id = "singleinstance", defaultAccess = Access.READ_ONLY)
public final class JobsEndpoint {

    private static final Log log = LogFactory.getLog(JobsEndpoint.class);

    private final Jobs jobs;
    private final JobMethods methods;
    private final StoreCalls calls;
    private final Timekeeper time;

    public JobsEndpoint(Jobs jobs, JobMethods methods, StoreCalls calls, Timekeeper time) {
        this.jobs = jobs;
        this.methods = methods;
        this.calls = calls;
        this.time = time;
    }

    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> jobs() {
        return Json.unlessTheStoreFails(() ->
                Json.of("now", time.now()).and("jobs", describe(jobs.all())).status(200));
    }

    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> job(@Selector String job) {
        return with(job, this::show);
    }

    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> act(@Selector String job, String action) {
        return with(job, known -> switch (action.strip().toLowerCase(Locale.ROOT)) {
            case "pause" -> setPaused(known, true);
            case "resume" -> setPaused(known, false);
            case "run" -> runNow(known);
            default -> Json.error(400, "The action must be pause, resume or run, but is " + quote(action));
        });
    }

    private WebEndpointResponse<Map<String, Object>> with(
            String name, Function<Job, WebEndpointResponse<Map<String, Object>>> operation) {
        return Json.unlessTheStoreFails(() -> jobs.find(name)
                .map(operation)
                .orElseGet(() -> Json.error(404, "This instance has no job " + quote(name))));
    }

    private WebEndpointResponse<Map<String, Object>> setPaused(Job job, boolean paused) {
        job.setPaused(paused);
        log.info("Job " + quote(job.name()) + " was " + (paused ? "paused" : "resumed") + " by an operator");
        return show(job);
    }

    private WebEndpointResponse<Map<String, Object>> runNow(Job job) {
        Optional<Firing> firing = methods.callInBackground(job);
        if (firing.isEmpty()) {
            return Json.error(
                    400, "The method of job " + quote(job.name()) + " takes arguments, so it cannot be run from here");
        }
        // An @Async job may sit in its executor's queue for longer than a request should wait.
        Optional<JobRunEvent.Outcome> skip = firing.get()
                .verdict()
                .completeOnTimeout(
                        Optional.empty(), calls.timeout().multipliedBy(3).toMillis(), TimeUnit.MILLISECONDS)
                .join();
        if (skip.isEmpty()) {
            return Json.of("job", job.name()).and("accepted", true).status(202);
        }
        return skip.get() == JobRunEvent.Outcome.STORE_FAILURE
                ? Json.error(503, "The lock store cannot be asked, so job " + quote(job.name()) + " was not run")
                : Json.error(409, "The lock of job " + quote(job.name()) + " is busy");
    }

    private WebEndpointResponse<Map<String, Object>> show(Job job) {
        return describe(List.of(job)).get(0).status(200);
    }

    private List<Json> describe(List<Job> some) {
        List<String> names = some.stream().map(Job::name).toList();
        List<Optional<String>> records = calls.readRecords(names);
        List<LockState> locks = calls.inspect(names);
        return IntStream.range(0, some.size())
                .mapToObj(i -> describe(some.get(i), records.get(i), locks.get(i)))
                .toList();
    }

    private Json describe(Job job, Optional<String> stored, LockState lock) {
        JobRecord record;
        try {
            record = job.parse(stored);
        } catch (IllegalStateException e) {
            // One damaged record must not hide the other jobs.
            return Json.of("name", job.name()).and("error", String.valueOf(e.getMessage()));
        }
        return Json.of(job.name(), lock)
                .and("schedule", job.schedule().description().or(record::schedule))
                .and("paused", record.isPaused())
                .and("nextTick", job.schedule().nextAfter(time.now()).filter(tick -> !record.isPaused()))
                .and("lastSuccess", record.lastSuccess())
                .and("runs", record.runs().stream().map(JobsEndpoint::describe).toList());
    }

    private static Json describe(RecordedRun run) {
        return Json.of("instance", run.instance())
                .and("trigger", run.trigger())
                .and("scheduledAt", run.tick())
                .and("rerun", Optional.of(run.rerun()).filter(count -> count > 0))
                .and("startedAt", run.start())
                .and(
                        "durationMillis",
                        run.start()
                                .flatMap(start -> run.end()
                                        .map(end -> Duration.between(start, end).toMillis())))
                .and("outcome", run.outcome());
    }
}

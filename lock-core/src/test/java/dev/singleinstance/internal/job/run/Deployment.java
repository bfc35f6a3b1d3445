package dev.singleinstance.internal.job.run;

import dev.singleinstance.CatchUp;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.job.rules.Diagnosis.Trouble;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.job.rules.KeyChange;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestJob;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;

/** Instances of one job on a manual clock, with no attribute set unless a test sets one. Their runs last until the test ends them. */
final class Deployment {

    static final String HOURLY = "cron 0 0 * * * * UTC";
    static final JobId KEY = JobId.key("job", "a");

    final ManualTime time = new ManualTime();
    final MemoryStore store = new MemoryStore(time);
    final List<Run> runs = new ArrayList<>();
    final List<RunDetails> ended = new ArrayList<>();
    final List<String> lostData = new ArrayList<>();
    int reruns = JobSettings.UNSET;
    int retries = JobSettings.UNSET;
    int shards = 1;
    boolean keyed;

    Run last() {
        return runs.get(runs.size() - 1);
    }

    List<Instant> ticks() {
        return runs.stream().map(run -> run.firing().tick().orElseThrow()).toList();
    }

    final class Instance {

        final SimulatedInstance jvm = new SimulatedInstance(time, Duration.ZERO, new Random(0)).listening();
        final JobEngine jobs = Core.on(store, jvm, "instance").jobs();
        final Job job = jobs.registry()
                .define(new JobSettings(
                        LockRequest.exclusive("job"),
                        true,
                        reruns,
                        keyed ? Duration.ZERO : Duration.ofHours(1),
                        CatchUp.NEWEST,
                        retries,
                        Duration.ofSeconds(10),
                        shards,
                        keyed,
                        0));
        private final List<Run> own = new ArrayList<>();

        Instance() {
            job.calledBy(firing -> {
                call(firing.member().orElseThrow(), firing);
                return firing.result();
            });
            if (!keyed) {
                jobs.registry()
                        .addTrigger(
                                job,
                                Core.schedule(HOURLY).all().get(0),
                                firing -> jvm.offload(() -> call(job.id(), firing)));
            }
            jobs.registry().addListener(new JobListener() {
                @Override
                public void ended(RunDetails details) {
                    if (!details.event().outcome().name().startsWith("SKIPPED")) {
                        ended.add(details);
                    }
                }

                @Override
                public void dataLost(String name) {
                    lostData.add(name);
                }
            });
            jobs.startRecovery();
            time.advance(0);
        }

        void fire() {
            call(job.id(), new Firing(Trigger.CRON, time.now().truncatedTo(ChronoUnit.HOURS)));
            time.advance(0);
        }

        boolean change(JobSchedule schedule, Run caller) {
            return change(new KeyChange(
                    KEY,
                    schedule == null ? null : schedule.toString(),
                    false,
                    caller == null ? null : caller.idIfScheduled()));
        }

        boolean change(KeyChange change) {
            boolean answer = jobs.keys().apply(change).join();
            time.advance(0);
            return answer;
        }

        /** Its runs have outlasted the time-out. */
        void shutDown(boolean methodsReturn) {
            jobs.refuseTicks();
            var unused = jobs.active.cutShort();
            time.advance(0);
            own.stream()
                    .filter(run -> methodsReturn && !run.hasReturned())
                    .forEach(run -> TestJob.finish(run, new IllegalStateException()));
            jvm.crash();
        }

        Optional<Trouble> trouble(JobId id) {
            return jobs.inspect(id).join().trouble();
        }

        private void call(JobId id, Firing firing) {
            var unused = jobs.start(id, firing)
                    .thenApply(TestJob::enter)
                    .thenAccept(started -> started.ifPresent(run -> {
                        runs.add(run);
                        own.add(run);
                    }));
        }
    }
}

package dev.singleinstance.internal.job.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.CatchUp;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.PlannedRun;
import dev.singleinstance.internal.job.record.RecordCodec;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.record.RunRequest;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.testing.Core;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rules as a table. It is 12:30, the job's cron is hourly, and it has one rerun and one retry. */
class RulesTest {

    private static final Instant NOW = at("12:30");
    private static final String HOURLY = "cron 0 0 * * * * UTC";
    private static final String OPEN_TICK = "shards=2 shards.run=id=t%20trigger=cron%20tick=@12:00%20outcome=running";
    private static final FleetSettings FLEET = Core.fleet("", false);

    /** A record is written as it is stored, less its version. {@code RUN} begins a run of the tick of 12:00. */
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = ';', textBlock = """
            a new tick asks for the lock;       tick 12:00; UNKNOWN; cron=@11:00;                        TakeLock
            and starts with it;                 tick 12:00; TAKEN;   cron=@11:00;                        Start
            a tick that has started is skipped; tick 12:00; UNKNOWN; cron=@12:00;                        SKIPPED_TAKEN
            so is an older one;                 tick 11:00; TAKEN;   cron=@12:00;                        SKIPPED_TAKEN
            a pause skips a tick;               tick 12:00; UNKNOWN; paused=true;                        SKIPPED_PAUSED
            but no direct call;                 direct;     TAKEN;   paused=true;                        Start
            a busy lock skips a tick;           tick 12:00; BUSY;    cron=@11:00;                        SKIPPED_BUSY
            a direct call waits between runs;   direct;     BUSY;    cron=@11:00;                        LookAgainIn
            but not for a run;                  direct;     BUSY;    RUN running;                        SKIPPED_BUSY
            a record far ahead is a wrong clock; tick 12:00; UNKNOWN; cron=@14:00;                       SKIPPED_CLOCK
            a dead run is closed before a start; direct;    TAKEN;   RUN running;                        Write abandoned
            open shards hold the next tick up;  tick 13:00; UNKNOWN; OPEN shards.pending=true;           SKIPPED_BUSY
            a check probes a run's lock;        check;      UNKNOWN; RUN running;                        ProbeLock
            leaves a live run alone;            check;      BUSY;    RUN running;                        LookAgainIn
            takes a free lock;                  check;      FREE;    RUN running;                        TakeLock
            and then closes the run;            check;      TAKEN;   RUN running;                        Write abandoned
            an abandoned run is rerun;          check;      FREE;    RUN abandoned;                      Dispatch RERUN
            a revoked one too;                  check;      FREE;    RUN lost loss=revoked;              Dispatch RERUN
            unless its reruns are used up;      check;      FREE;    RUN abandoned rerun=1;              LookAgainIn
            or an operator stopped it;          check;      FREE;    RUN abandoned evicted=true;         LookAgainIn
            or its maxRuntime did;              check;      FREE;    RUN lost loss=max_hold;             LookAgainIn
            or the job is paused;               check;      FREE;    paused=true RUN abandoned;          LookAgainIn
            a retry starts when it is due;      check;      FREE;    RUN failed retryAt=@12:30;          Dispatch RETRY
            and not before;                     check;      FREE;    RUN failed retryAt=@12:31;          LookAgainIn
            a waiting tick starts;              check;      FREE;    cron=@11:00 waiting.cron=@12:00/;   Dispatch WAITING_TICK
            """)
    void aJob(String what, String prompt, Situation.Lock lock, String record, String expected) {
        JobState job = state(JobId.of("job"), 1, record("schedule=" + HOURLY.replace(" ", "%20") + " " + record), null);

        assertThat(describe(Rules.next(new Situation(job, prompt(prompt), lock, List.of()))))
                .isEqualTo(expected);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = ';', textBlock = """
            a key's tick is due;               key;   ;            schedule=every%20PT1H since=@11:30;               Dispatch DUE
            but none before its schedule;      key;   ;            schedule=every%20PT1H since=@12:10;               Nothing
            nor while its job is paused;       key;   paused=true; schedule=every%20PT1H since=@11:30;               Nothing
            a one-off is due however late;     key;   ;            schedule=once%20@01:00 since=@12:10;              Dispatch DUE
            but only once;                     key;   ;            schedule=once%20@12:00 cron=@12:00 RUN succeeded; Nothing
            a key's run may be dead;           key;   ;            schedule=once%20@12:00 RUN running;               TakeLock
            an unscheduled key is not rerun;   key;   ;            RUN abandoned;                                    Nothing
            a shard owes the open tick;        shard; OPEN;        OPEN shards.pending=true;                         Dispatch DUE
            and is rerun by itself;            shard; OPEN;        OPEN RUN abandoned;                               Dispatch RERUN
            unless that tick has been closed;  shard; ;            OPEN RUN abandoned;                               Nothing
            a new tick ends an old hand-over;  shard; OPEN;        OPEN shards.pending=true RUN abandoned hand_over=true; Dispatch DUE
            """)
    void aKeyOrAShard(String what, String kind, String job, String record, String expected) {
        JobId id = kind.equals("key") ? JobId.key("job", "a") : JobId.shard("job", 0);
        JobState member = state(id, 2, record(record), record(job));

        assertThat(describe(
                        Rules.next(new Situation(member, new Prompt.Check(true), Situation.Lock.UNKNOWN, List.of()))))
                .isEqualTo(expected);
    }

    /** Shard 0 has succeeded. */
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = ';', textBlock = """
            a shard that lacks the tick gets it;        2; ;                                 WriteShards
            the tick waits for one that runs;           2; OPEN RUN running;                 Nothing
            it succeeds with the last;                  2; OPEN RUN succeeded;               Write succeeded
            it fails with one that has no retry left;   2; OPEN RUN failed;                  Write failed
            it stays open for a retry;                  2; OPEN RUN failed retryAt=@12:31;   Write open
            a waiting shard is left to the workers;     2; OPEN shards.pending=true;         Nothing
            unless this instance is set up without any; 1; OPEN shards.pending=true;         ShardsUnattended
            """)
    void aShardedTick(String what, int ownCount, String secondShard, String expected) {
        JobRecord job = record("OPEN shards.pending=true");
        List<JobState> shards = List.of(
                state(JobId.shard("job", 0), ownCount, record("OPEN RUN succeeded"), job),
                state(JobId.shard("job", 1), ownCount, record(secondShard), job));

        assertThat(describe(Rules.next(new Situation(
                        state(JobId.of("job"), ownCount, job, null),
                        new Prompt.ReviewShards(),
                        Situation.Lock.FREE,
                        shards))))
                .isEqualTo(expected);
    }

    /** The start of 11:00 never reached its method, and the tick of 12:00 came due behind it. */
    @ParameterizedTest
    @CsvSource({"direct, id=r", "tick 11:00, id=r trigger=cron tick=@11:00"})
    void aTickIsStillOwedWhenTheStartInItsWayIsGivenBack(String prompt, String run) {
        JobRecord before = record("cron=@11:00 waiting.cron=@12:00/r | " + run + " start=@11:59 outcome=running");
        PlannedRun unbegun = ((Prompt.Call) prompt(prompt)).planned();

        JobRecord after = StartRules.givenBack(
                state(JobId.of("job"), 1, before, null), unbegun, RunRequest.UNCONDITIONAL, any -> true);

        assertThat(state(JobId.of("job"), 1, after, null).owed().next().map(PlannedRun::tick))
                .contains(at("12:00"));
    }

    private static JobState state(JobId id, int shards, JobRecord record, JobRecord parent) {
        JobSettings settings = new JobSettings(
                LockRequest.exclusive("job"),
                true,
                1,
                Duration.ZERO,
                CatchUp.NEWEST,
                1,
                Duration.ofMinutes(1),
                shards,
                id.isKey(),
                0);
        return JobState.of(id, settings, FLEET, FLEET.schedules().apply(HOURLY), record, parent, NOW);
    }

    private static JobRecord record(String text) {
        String full = ("v=1 rev=1 created=@11:30 " + Objects.toString(text, ""))
                .replace("OPEN", OPEN_TICK)
                .replace("RUN ", "cron=@12:00 | id=r trigger=cron tick=@12:00 start=@12:00 outcome=");
        return RecordCodec.decode(full.replaceAll("@(..:..)", "2030-01-01T$1:00Z"))
                .with(record -> record.since = Objects.requireNonNullElse(record.since, at("11:30")));
    }

    private static Prompt prompt(String text) {
        if (text.equals("check")) {
            return new Prompt.Check(true);
        }
        boolean direct = text.equals("direct");
        PlannedRun planned = new PlannedRun(
                direct ? Trigger.DIRECT : Trigger.CRON,
                direct ? null : at(text.substring("tick ".length())),
                PlannedRun.Cause.FIRED);
        return new Prompt.Call("new", "here", planned, RunRequest.UNCONDITIONAL, !direct, false, 0, Duration.ZERO);
    }

    private static String describe(Decision decision) {
        if (decision instanceof Decision.Skip skip) {
            return skip.reason().name();
        }
        if (decision instanceof Decision.Dispatch owed) {
            return "Dispatch " + owed.planned().cause();
        }
        return decision instanceof Decision.Write write
                ? "Write " + write.record().newest().map(RecordedRun::outcome).orElse("open")
                : decision.getClass().getSimpleName();
    }

    private static Instant at(String time) {
        return Instant.parse("2030-01-01T" + time + ":00Z");
    }
}

package dev.singleinstance.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.faults.Event.Kind;
import dev.singleinstance.faults.Fault.Injected;
import dev.singleinstance.faults.MemberChecker.Rule;
import dev.singleinstance.faults.Run.Attempt;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** Each rule for keys and shards on a made-up history. Times are in milliseconds, and tick n falls at n seconds. */
class MemberCheckerTest {

    private static final String KEY = "racing/a";
    private static final String ONCE = "one-off/a";

    private final List<Event> events = new ArrayList<>();
    private final List<Tick> ticks = new ArrayList<>();
    private final List<Injected> faults = new ArrayList<>();

    @Test
    void anAttemptMayStartOnlyOnce() {
        key(KEY, 1, 1, 1_000, "threw");
        key(KEY, 1, 2, 2_000, "");
        key("racing/b", 1, 2, 2_000, "");
        assertThat(new Checker(history()).violations()).isEmpty();

        key(KEY, 1, 2, 3_000, "");
        assertThat(new Checker(history()).violations()).containsOnlyKeys(Checker.Rule.NO_TICK_STARTS_TWICE);
    }

    @Test
    void aFinishedRunIsRepeatedOnlyIfAFaultHidItsEnd() {
        key(KEY, 1, 1, 1_000, "threw");
        key(KEY, 1, 2, 5_000, "");
        assertThat(broken()).isEmpty();

        key(KEY, 1, 3, 9_000, "");
        cut(0, 1_500);
        assertThat(broken()).containsExactly(Rule.EACH_FURTHER_ATTEMPT_HAS_A_CAUSE);

        cut(5_050, 6_000);
        assertThat(broken()).isEmpty();
    }

    @Test
    void onlyTheRunInProgressMayEnterItsMethodAfterUnschedule() {
        call(Kind.UNSCHEDULED, KEY, 1_010);
        key(KEY, 1, 1, 1_020, "threw");
        assertThat(broken()).isEmpty();

        key(KEY, 1, 2, 1_200, "");
        cut(1_000, 2_000);
        assertThat(broken()).containsExactly(Rule.NO_RUN_STARTS_AFTER_UNSCHEDULE);
    }

    @Test
    void theRunInProgressIsLateOnlyInAFault() {
        call(Kind.UNSCHEDULED, KEY, 1_010);
        key(KEY, 1, 1, 1_500, "");
        assertThat(broken()).containsExactly(Rule.NO_RUN_STARTS_AFTER_UNSCHEDULE);

        cut(1_000, 1_400);
        assertThat(broken()).isEmpty();
    }

    @Test
    void aTickAfterUnscheduleNeedsANewSchedule() {
        call(Kind.UNSCHEDULED, KEY, 1_990);
        key(KEY, 2, 1, 2_000, "");
        cut(1_000, 3_000);
        assertThat(broken()).containsExactly(Rule.NO_RUN_STARTS_AFTER_UNSCHEDULE);

        call(Kind.SCHEDULING, KEY, 1_995);
        assertThat(broken()).isEmpty();
    }

    @Test
    void aOnceMustRunToItsEndAndForOneTick() {
        call(Kind.SCHEDULED, ONCE, 0);
        key(ONCE, 1, 1, 1_000, "threw");
        assertThat(broken()).containsExactly(Rule.EACH_ONCE_RUNS_ONCE);

        key(ONCE, 1, 2, 2_000, "");
        assertThat(broken()).isEmpty();

        key(ONCE, 3, 1, 3_000, "");
        assertThat(broken()).containsExactly(Rule.EACH_ONCE_RUNS_ONCE);
    }

    @Test
    void theCountMayChangeOnlyBetweenTicks() {
        shard("sweep", 1, 0, 1, 1_000);
        shard("sweep", 2, 0, 3, 2_000);
        shard("sweep", 2, 1, 3, 2_000);
        assertThat(broken()).isEmpty();

        shard("sweep", 2, 2, 4, 2_000);
        assertThat(new Checker(history()).violations()).containsKey(Checker.Rule.NO_TICK_STARTS_TWICE);
    }

    @Test
    void aTickIsOvertakenBeforeAllItsShardsHaveStartedOnlyInAFault() {
        shard("sweep", 1, 0, 2, 1_000);
        shard("sweep", 2, 0, 2, 2_000);
        assertThat(broken()).containsExactly(Rule.EACH_TICK_GETS_ALL_ITS_SHARDS);

        cut(1_100, 1_200);
        assertThat(broken()).isEmpty();
    }

    @Test
    void noFaultExcusesAShardOrATickThatIsOwed() {
        cut(0, 20_000);
        shard("ledger", 3, 0, 2, 3_000);
        shard("ledger", 6, 0, 1, 6_000);
        assertThat(broken()).containsExactly(Rule.EACH_TICK_GETS_ALL_ITS_SHARDS);

        shard("ledger", 3, 1, 2, 4_000);
        assertThat(broken()).isEmpty();

        shard("ledger", 12, 0, 1, 12_000);
        assertThat(broken()).containsExactly(Rule.EACH_TICK_GETS_ALL_ITS_SHARDS);
    }

    @Test
    void shardsMayOverlapEachOtherButNoWholeRun() {
        shard("sweep", 1, 0, 2, 1_900);
        shard("sweep", 1, 1, 2, 1_950);
        assertThat(broken()).isEmpty();

        shard("sweep", 2, 0, 1, 2_010);
        assertThat(new Checker(history()).violations()).containsKey(Checker.Rule.NO_VALID_LEASES_OVERLAP);
    }

    @Test
    void eachShardedJobMustReachATickAfterTheLastFault() {
        cut(4_000, 5_500);
        ticks.add(new Tick(Instant.EPOCH, 0).plus(6));
        shard("sweep", 6, 0, 1, 6_000);
        shard("ledger", 3, 0, 1, 6_000);
        assertThat(broken()).containsExactly(Rule.SHARDED_JOBS_GO_ON);

        shard("ledger", 6, 0, 1, 7_000);
        assertThat(broken()).isEmpty();
    }

    @Test
    void onlyTheRecordsOfJobsThatLastMayStayInTheStore() {
        Workload workload = MemberJobs.workload(20, 3);

        assertThat(workload.keeps(new Store.Key("steady:tenant-1", false))).isTrue();
        assertThat(workload.keeps(new Store.Key("steady:tenant-1", true)))
                .as("a lock")
                .isFalse();
        assertThat(workload.keeps(new Store.Key("racing:a-1", false)))
                .as("an unscheduled key")
                .isFalse();
    }

    private Set<Rule> broken() {
        return new MemberChecker(history()).violations().keySet();
    }

    private History history() {
        return new History(List.of(), ticks, events, faults, Optional.empty());
    }

    private void key(String name, long tick, int attempt, long start, String failure) {
        run(name, tick, new Attempt(attempt, 0, 1), start, failure);
    }

    private void shard(String job, long tick, int shard, int shards, long start) {
        run(job + "/" + shard, tick, new Attempt(1, shard, shards), start, "");
    }

    /** It lasts 100 ms. */
    private void run(String name, long tick, Attempt attempt, long start, String failure) {
        long run = events.size() + 1L;
        Optional<Instant> instant = Optional.of(Instant.ofEpochSecond(tick));
        events.add(new Event("a", Kind.STARTED, nanos(start), run, name, instant, attempt.detail()));
        events.add(new Event("a", Kind.HELD, nanos(start + 100), run, name, instant, ""));
        events.add(new Event("a", Kind.ENDED, nanos(start + 100), run, name, instant, failure));
    }

    private void call(Kind kind, String key, long at) {
        events.add(new Event("a", kind, nanos(at), 0, key, Optional.of(Instant.ofEpochMilli(at)), ""));
    }

    private void cut(long from, long to) {
        faults.add(new Injected(Fault.Kind.CUT, "a", new Span(nanos(from), nanos(to))));
    }

    private static long nanos(long millis) {
        return TimeUnit.MILLISECONDS.toNanos(millis);
    }
}

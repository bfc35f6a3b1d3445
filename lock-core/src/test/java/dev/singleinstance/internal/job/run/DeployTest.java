package dev.singleinstance.internal.job.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.JobSchedule;
import dev.singleinstance.internal.job.record.PlannedRun;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.rules.Diagnosis.Trouble;
import dev.singleinstance.internal.job.rules.JobSettings;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.testing.ManualTime;
import dev.singleinstance.testing.TestJob;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Promise 8: a deploy costs nothing. */
class DeployTest {

    private static final long HOUR = 3_600_000;

    private final Deployment fleet = new Deployment();
    private final ManualTime time = fleet.time;

    @ParameterizedTest
    @ValueSource(strings = {"job", "key", "shard"})
    @Tag("slow")
    void aRunThatIsSafeToRepeatGoesOnWithinThreeSecondsHoweverManyDeploysFollow(String kind) {
        fleet.keyed = kind.equals("key");
        fleet.shards = kind.equals("shard") ? 2 : 1;
        Deployment.Instance old = begin();
        if (kind.equals("shard")) {
            TestJob.finish(fleet.runs.remove(0), null);
            fleet.ended.clear();
        }
        fleet.last().markSafeToRepeat().join();

        for (int deploy = 1; deploy <= 10; deploy++) {
            Deployment.Instance next = fleet.new Instance();
            time.advance(1234);
            old.shutDown(true);
            time.advance(3000);
            assertThat(fleet.runs).hasSize(deploy + 1);
            assertThat(next.trouble(fleet.last().id())).isEmpty();
            old = next;
        }

        assertThat(fleet.ticks()).containsOnly(fleet.ticks().get(0));
        assertThat(fleet.last().firing().attempt()).isEqualTo(11);
        assertThat(fleet.last().firing().planned.earlier().reruns()).isZero();
        assertThat(fleet.ended).hasSize(10).allMatch(details -> details.handedOver() && details.willRunAgain());
    }

    @Test
    void aRunThatIsHandedOverShowsAllItsSteps() {
        fleet.reruns = 1;
        Deployment.Instance old = begin();
        fleet.new Instance();
        fleet.last().stepCommitted();
        time.advance(1000);
        fleet.last().stepCommitted();

        old.shutDown(true);
        time.advance(3000);

        assertThat(fleet.last().watch.latest().record().runs().get(1).note(RecordedRun.Note.STEPS))
                .isEqualTo("2");
    }

    @Test
    void aMethodThatDoesNotReturnIsHandedOverOnceItsLockHasExpired() {
        fleet.reruns = 1;
        Deployment.Instance old = begin();
        fleet.new Instance();

        old.shutDown(false);
        time.advance(15_000);
        assertThat(fleet.runs).hasSize(1);
        time.advance(60_000);

        assertThat(fleet.last().firing().planned.cause()).isEqualTo(PlannedRun.Cause.HAND_OVER);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRunThatMayNotBeRepeatedIsReportedAsUnfinished(boolean forbidden) {
        fleet.reruns = forbidden ? 0 : JobSettings.UNSET;
        Deployment.Instance old = begin();
        if (forbidden) {
            fleet.last().markSafeToRepeat().join();
        }
        Deployment.Instance peer = fleet.new Instance();

        old.shutDown(true);
        time.advance(600_000);

        assertThat(fleet.runs).hasSize(1);
        assertThat(fleet.ended).singleElement().matches(details -> !details.handedOver() && !details.willRunAgain());
        assertThat(peer.trouble(JobId.of("job"))).contains(Trouble.ABANDONED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theNextTickRunsAfterAHandOverAndNotInItsPlace(boolean fires) {
        fleet.retries = 1;
        begin().shutDown(true);
        time.advance(HOUR + (fires ? -1100 : 60_000));

        Deployment.Instance next = fleet.new Instance();
        if (fires) {
            time.advance(100);
            next.fire();
        }
        time.advance(5000);
        TestJob.finish(fleet.last(), null);
        time.advance(5000);

        assertThat(fleet.ticks()).containsExactly(hour(1), hour(1), hour(2));
    }

    @Test
    @Tag("slow")
    void aTickThatFiresBeforeTheHandOverIsFoundWaitsForIt() {
        fleet.retries = 1;
        Deployment.Instance old = begin();
        Deployment.Instance peer = fleet.new Instance();
        time.advance(HOUR - 1000);

        old.shutDown(true);
        peer.fire();
        time.advance(5000);
        TestJob.finish(fleet.last(), null);
        time.advance(5000);

        assertThat(fleet.ticks()).containsExactly(hour(1), hour(1), hour(2));
    }

    @ParameterizedTest
    @CsvSource({"true, 4", "false, 1"})
    @Tag("slow")
    void aCrashedRunGetsThreeRerunsIfItIsSafeToRepeat(boolean safe, int attempts) {
        Deployment.Instance instance = begin();
        if (safe) {
            fleet.last().markSafeToRepeat().join();
        }

        for (int crash = 0; crash < 6; crash++) {
            instance.jvm.crash();
            instance = fleet.new Instance();
            time.advance(90_000);
        }

        assertThat(fleet.runs).hasSize(attempts);
    }

    @Test
    void anUpgradeRevivesNoRunOfAnEarlierRelease() {
        fleet.keyed = true;
        String text = "v=1 rev=1 since=T cron=T schedule=once%20T | id=r trigger=cron tick=T start=T outcome=running"
                .replace("T", time.now().toString());
        fleet.store
                .writeMember(Deployment.KEY, null, text, new Listing(Optional.of(time.now()), true, false), false)
                .join();

        fleet.new Instance();
        time.advance(90_000);

        assertThat(fleet.runs).isEmpty();
    }

    @Test
    void eachInstanceThatHadSeenARecordNoticesOnceThatItIsLost() {
        fleet.keyed = true;
        fleet.new Instance();
        fleet.new Instance();
        time.advance(60_000);
        assertThat(fleet.lostData).isEmpty();

        // A third instance has made the record anew before the others look.
        fleet.store
                .writeRecord("job", fleet.store.readRecord("job").join().orElseThrow(), "v=1", false)
                .join();
        fleet.new Instance();
        time.advance(600_000);

        assertThat(fleet.lostData).containsExactly("job", "job");
    }

    /** Returns an instance that is running the tick of 01:00, and it is a second past. */
    private Deployment.Instance begin() {
        Deployment.Instance instance = fleet.new Instance();
        if (fleet.keyed) {
            instance.change(JobSchedule.cron("0 0 1 * * *", ZoneOffset.UTC), null);
        }
        time.advance(HOUR);
        if (!fleet.keyed) {
            instance.fire();
        }
        time.advance(1000);
        return instance;
    }

    private static Instant hour(int count) {
        return HourlyFleet.hour(count);
    }
}

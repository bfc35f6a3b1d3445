package dev.singleinstance.internal.job.run;

import static dev.singleinstance.internal.job.schedule.Instants.later;
import static dev.singleinstance.internal.job.schedule.Instants.millis;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.singleinstance.JobRunEvent.Outcome;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordCodec;
import dev.singleinstance.internal.job.record.RecordedRun;
import dev.singleinstance.internal.job.rules.IndexRules;
import dev.singleinstance.internal.job.rules.JobState;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockedKeys;
import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.internal.store.WaveStore;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A change of one record that is ready to be sent: its text, and its place in the indexes. */
final class RecordWrite {
    private final RecordAccess records;
    private final Snapshot old;
    private final JobState state;
    private final long knownAt;

    /** Null if the record is to be deleted. */
    private final @Nullable String text;

    private final Listing listing;

    RecordWrite(RecordAccess records, Snapshot old, JobRecord changed) {
        JobId id = old.id();
        this.records = records;
        this.old = old;
        this.state = records.stateOf(id, completed(changed), old.parent());
        this.knownAt = id.isJob() ? records.time.nanoTime() : old.readAt();
        this.text = id.isKey() && IndexRules.of(state).isSpent() ? null : RecordCodec.encode(state.record());
        this.listing =
                id.isJob() || text == null ? new Listing(Optional.empty(), false, false) : listingOf(records, state);
    }

    /** Makes a key or a shard due by every instance's clock, and leaves its text as it is. */
    static CompletableFuture<?> offerAgain(RecordAccess records, Snapshot member) {
        String text = requireNonNull(member.text());
        Listing listing = listingOf(records, records.stateOf(member));
        return records.calls.writeMember(
                member.id(),
                text,
                text,
                new Listing(Optional.of(Instant.EPOCH), listing.scheduled(), listing.failing(), listing.running()),
                false);
    }

    /** False if the record has changed since it was read. */
    CompletableFuture<Boolean> send(boolean startsRun) {
        JobId id = old.id();
        String expected = old.text();
        if (id.isJob()) {
            return records.calls.writeRecord(id.name(), expected, requireNonNull(text), startsRun);
        }
        if (text == null) {
            return expected == null ? completedFuture(true) : records.calls.deleteMember(id, expected);
        }
        return records.calls.writeMember(id, expected, text, listing, startsRun);
    }

    WaveStore.KeyWrite asKeyWrite() {
        return new WaveStore.KeyWrite(old.id(), requireNonNull(old.text()), text, listing);
    }

    /** A record that is spent is left for a worker to delete, which locks less. Returns what is to follow the commit. */
    Runnable writeIn(LockedKeys transaction) {
        Listing kept = text != null ? listing : listingOf(records, state);
        transaction.write(old.id(), text != null ? text : RecordCodec.encode(state.record()), kept);
        return () -> announce(kept);
    }

    /** To be called once, when the store has made the write. */
    Snapshot stored() {
        announce(listing);
        return records.seen(new Snapshot(old.id(), text, state.record(), false, old.parent(), knownAt));
    }

    private void announce(Listing stored) {
        stored.due().ifPresent(at -> records.onDue.accept(old.id(), at));
        records.reporter.changed(records.stateOf(old), state, records.registry.jobOf(old.id()).definedAt);
    }

    /** Fills in the fields that follow from the others. */
    private JobRecord completed(JobRecord changed) {
        boolean newTick = old.repaired()
                || !Objects.equals(
                        changed.progressOf(Trigger.CRON), old.record().progressOf(Trigger.CRON));
        return (newTick
                        ? records.stateOf(old.id(), changed, old.parent())
                                .calendar()
                                .withLocalTime()
                        : changed)
                .with(next -> {
                    next.revision++;
                    next.failing = !old.id().isJob()
                            && changed.runs().stream()
                                    .filter(RecordedRun::isVerdict)
                                    .limit(1)
                                    .anyMatch(run -> !run.endedAs(Outcome.SUCCEEDED));
                });
    }

    private static Listing listingOf(RecordAccess records, JobState member) {
        IndexRules rules = IndexRules.of(member);
        // An instance that lacks the job's method, or cannot read the key's schedule, cannot work out when the key is
        // due. It marks the key as due now, so that another instance picks it up and stores the right time.
        Optional<Instant> due =
                records.registry.find(member.id().job()).isEmpty() || !rules.isUnderstood() || rules.isSpent()
                        ? Optional.of(Instant.EPOCH)
                        : rules.due().map(at -> millis(at.plusNanos(999_999)));
        if (member.record()
                .running()
                .filter(run -> run.instance().equals(records.reporter.instance) && !run.is(RecordedRun.Mark.SHUTDOWN))
                .isPresent()) {
            // Its lock is being renewed, and would outlast this instance by more than that.
            due = due.map(at -> later(at, millis(member.now().plus(member.ttl().dividedBy(2)))));
        }
        return new Listing(
                due,
                rules.isScheduled(),
                member.record().failing() && member.record().schedule() != null,
                member.id().isKey() && member.record().running().isPresent());
    }
}

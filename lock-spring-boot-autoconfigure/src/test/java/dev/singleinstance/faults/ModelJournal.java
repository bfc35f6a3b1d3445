package dev.singleinstance.faults;

import dev.singleinstance.Lease;
import dev.singleinstance.internal.job.run.Firing;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;

/** The runs of a simulated fleet, for the {@link SafetyChecker}. Its time is the order of the events. */
public final class ModelJournal {

    private record Entry(List<Event> events, Lease lease, BooleanSupplier cannotBeTold) {}

    private final List<Entry> entries = new ArrayList<>();
    private final List<Entry> going = new ArrayList<>();
    private long now;

    /**
     * Returns what to call when the method has ended.
     *
     * @param attempt must also differ from those of a key's earlier lives, whose ticks the key has forgotten
     * @param cannotBeTold whether its instance is dead or frozen
     */
    public Runnable began(String job, Firing firing, int shard, int attempt, Lease lease, BooleanSupplier cannotBeTold) {
        for (Entry other : going) {
            if (other.cannotBeTold.getAsBoolean() && other.events.stream().noneMatch(event -> event.kind() == Event.Kind.TOLD)) {
                note(other, Event.Kind.TOLD);
            }
        }
        Entry entry = new Entry(new ArrayList<>(), lease, cannotBeTold);
        entry.events.add(new Event("", Event.Kind.STARTED, ++now, 0, job, firing.tick(), new Run.Attempt(attempt, shard, firing.shards()).detail()));
        entries.add(entry);
        going.add(entry);
        going.stream().filter(each -> each.lease.isHeld()).forEach(each -> note(each, Event.Kind.HELD));
        lease.onLoss(reason -> {
            if (entry.events.stream().noneMatch(event -> event.kind() == Event.Kind.TOLD)) {
                note(entry, Event.Kind.TOLD);
            }
        });
        return () -> {
            going.remove(entry);
            note(entry, Event.Kind.ENDED);
        };
    }

    public List<String> violations() {
        SafetyChecker checker = new SafetyChecker(entries.stream().map(entry -> Run.of(entry.events, now)).toList());
        return Stream.of(
                        checker.overlaps().stream().map(found -> "1: " + found),
                        checker.repeatedWork().stream().map(found -> "2: " + found),
                        checker.untoldHolders().stream().map(found -> "3: " + found))
                .flatMap(Function.identity())
                .toList();
    }

    private void note(Entry entry, Event.Kind kind) {
        entry.events.add(new Event("", kind, ++now, 0, "", Optional.empty(), ""));
    }
}

package dev.singleinstance.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.MemberStore.Due;
import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.internal.store.QueueResult;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The records of keys and shards, and their indexes. */
interface MemberClauses extends TwoInstances {

    Instant NOON = Instant.parse("2030-01-01T12:00:00Z");

    /** In the order of their UTF-8 bytes, which for the last two is not Java's. */
    List<String> ODD_KEYS = List.of(
            "\0",
            "\n",
            " ",
            "%",
            "%3Akey%3A",
            "+",
            "-",
            "/",
            "0",
            "[a",
            "a",
            "a\0",
            "a/b",
            "a}:job",
            "{a}",
            "é".repeat(512),
            "\uffee",
            "😀");

    private static Instant at(int seconds) {
        return NOON.plusSeconds(seconds);
    }

    private static Listing dueAt(int seconds) {
        return new Listing(Optional.of(at(seconds)), true, false);
    }

    private boolean write(JobId member, @Nullable String expected, String next, Listing listing) {
        return first().store()
                .writeMember(member, expected, next, listing, true)
                .join();
    }

    private void add(JobId member, int dueSeconds) {
        assertThat(write(member, null, "of " + member.member(), dueAt(dueSeconds)))
                .isTrue();
    }

    private Due take(String job, int now, int limit, int until) {
        return second().store()
                .takeDue(job, JobId.Kind.KEY, at(now), limit, at(until))
                .join();
    }

    private List<String> keys(String job, boolean failing) {
        return second().store().listKeys(job, failing, "", 100).join();
    }

    private Optional<String> recordOf(JobId member) {
        return second().store().readRecord(member.name()).join();
    }

    private List<String> historyOf(JobId member) {
        return second().store().readHistory(member.name(), 10).join().orElseThrow();
    }

    private void note(JobId member, int keep, String entry) {
        assertThat(first().store().appendHistory(member.name(), entry, keep).join())
                .isTrue();
    }

    @Clause
    default void aMemberChangesOnlyByCompareAndSet() {
        JobId member = JobId.key(freshName(), "acme");
        Listing refused = new Listing(Optional.of(at(9)), false, true);
        assertThat(write(member, "absent", "one", refused)).isFalse();
        assertThat(write(member, "", "one", refused)).isFalse();
        assertThat(recordOf(member)).isEmpty();
        assertThat(write(member, null, "é one", dueAt(1))).isTrue();
        assertThat(write(member, null, "two", refused)).isFalse();
        assertThat(write(member, "stale", "two", refused)).isFalse();
        assertThat(first().store().deleteMember(member, "stale").join()).isFalse();

        assertThat(recordOf(member)).contains("é one");
        assertThat(take(member.job(), 0, 0, 0).next()).contains(at(1));
        assertThat(keys(member.job(), false)).containsExactly("acme");
        assertThat(keys(member.job(), true)).isEmpty();
        assertThat(write(member, "é one", "two", dueAt(1))).isTrue();
        assertThat(take(member.job(), 1, 5, 1).records()).containsExactly(entry("acme", "two"));
    }

    @Clause
    default void aMembersListingReplacesTheOneBefore() {
        JobId member = JobId.key(freshName(), "acme");
        add(member, 1);
        Instant last = Instant.parse("9999-12-31T23:59:59.999Z");

        write(member, "of acme", "failed", new Listing(Optional.of(last), false, true));

        assertThat(take(member.job(), 5, 5, 6)).isEqualTo(new Due(Map.of(), Optional.of(last)));
        assertThat(keys(member.job(), false)).isEmpty();
        assertThat(keys(member.job(), true)).containsExactly("acme");

        write(member, "failed", "idle", new Listing(Optional.empty(), true, false));

        assertThat(take(member.job(), 5, 5, 6)).isEqualTo(new Due(Map.of(), Optional.empty()));
        assertThat(keys(member.job(), false)).containsExactly("acme");
        assertThat(keys(member.job(), true)).isEmpty();
    }

    @Clause
    default void membersAreTakenLongestDueFirstAndComeBack() {
        String job = freshName();
        Map.of("a", 3, "b", 1, "c", 2, "d", 50).forEach((key, due) -> add(JobId.key(job, key), due));
        assertThat(take(job, 3, 0, 10)).isEqualTo(new Due(Map.of(), Optional.of(at(1))));

        Due two = take(job, 3, 2, 10);

        assertThat(two.records()).containsExactly(entry("b", "of b"), entry("c", "of c"));
        assertThat(two.next()).contains(at(3));
        assertThat(take(job, 3, 5, 11)).isEqualTo(new Due(Map.of("a", "of a"), Optional.of(at(10))));
        assertThat(take(job, 9, 5, 20).records()).isEmpty();

        assertThat(write(JobId.key(job, "b"), "of b", "ran", dueAt(40))).isTrue();

        assertThat(take(job, 11, 5, 60)).isEqualTo(new Due(Map.of("c", "of c", "a", "of a"), Optional.of(at(40))));
    }

    @Clause
    default void noMemberGoesToTwoTakers() {
        String job = freshName();
        List<String> keys = IntStream.range(0, 150).mapToObj(Integer::toString).toList();
        keys.forEach(key -> add(JobId.key(job, key), 0));
        List<String> taken = new ArrayList<>();

        while (take(job, 0, 0, 0).next().equals(Optional.of(NOON))) {
            IntStream.of(200, 7, 200, 20)
                    .mapToObj(limit -> (limit == 200 ? first() : second())
                            .store()
                            .takeDue(job, JobId.Kind.KEY, NOON, limit, at(1)))
                    .toList()
                    .forEach(due -> taken.addAll(due.join().records().keySet()));
        }

        assertThat(taken).containsExactlyInAnyOrderElementsOf(keys);
    }

    @Clause
    default void takingAPartFailsNoWriteOfIt() {
        JobId member = JobId.key(freshName(), "acme");
        write(member, null, "0", dueAt(0));

        for (int i = 0; i < 30; i++) {
            var taking = second().store().takeDue(member.job(), JobId.Kind.KEY, at(100), 1, at(i + 50));
            assertThat(write(member, "" + i, "" + (i + 1), dueAt(i))).isTrue();
            taking.join();
        }

        assertThat(first().store().deleteMember(member, "30").join()).isTrue();
        assertThat(take(member.job(), 0, 0, 0).next()).isEmpty();
    }

    @Clause
    default void aMemberHasAHistoryOnlyWhileItHasARecord() {
        JobId member = JobId.key(freshName(), "acme");
        note(member, 2, "too early");
        write(member, null, "text", new Listing(Optional.of(NOON), true, true));
        assertThat(historyOf(member)).isEmpty();
        List.of("x", "y", "z").forEach(entry -> note(member, 2, entry));
        assertThat(historyOf(member)).containsExactly("z", "y");
        note(member, 1, "alone");
        assertThat(historyOf(member)).containsExactly("alone");

        assertThat(first().store().deleteMember(member, "text").join()).isTrue();
        note(member, 2, "too late");

        assertThat(recordOf(member)).isEmpty();
        assertThat(historyOf(member)).isEmpty();
        assertThat(take(member.job(), 0, 0, 0).next()).isEmpty();
        assertThat(keys(member.job(), false)).isEmpty();
        assertThat(keys(member.job(), true)).isEmpty();
    }

    @Clause
    default void membersWithOddKeysStayApartAndArePagedInByteOrder() {
        String job = freshName() + "/{%}" + "é".repeat(460);
        for (String key : ODD_KEYS) {
            add(JobId.key(job, key), 0);
            note(JobId.key(job, key), 5, key);
        }
        write(JobId.shard(job, 0), null, "a shard", new Listing(Optional.of(NOON), false, false));

        assertThat(keys(job, false)).isEqualTo(ODD_KEYS);
        for (int i = 0; i < ODD_KEYS.size(); i++) {
            JobId member = JobId.key(job, ODD_KEYS.get(i));
            assertThat(second().store().listKeys(job, false, member.member(), 2).join())
                    .isEqualTo(ODD_KEYS.stream().skip(i).limit(2).toList());
            assertThat(recordOf(member)).contains("of " + member.member());
            assertThat(historyOf(member)).containsExactly(member.member());
            assertThat(first().store().isSilent(member.name())).isFalse();
        }
        assertThat(second().store().listKeys(job, false, "", 0).join()).isEmpty();
        assertThat(take(job, 0, 100, 1).records()).containsOnlyKeys(ODD_KEYS);
        assertThat(first().store()
                        .takeDue(job, JobId.Kind.SHARD, NOON, 100, at(1))
                        .join()
                        .records())
                .containsExactly(entry("0", "a shard"));
        assertThat(first().store().readRecord(job).join()).isEmpty();
        assertThat(first().store().recordNames(10_000).join().names()).noneMatch(name -> name.contains(job));
    }

    @Clause
    default void aMembersLockIsNoOtherLock() {
        String job = freshName();
        LockStore store = first().store();
        List<String> names = new ArrayList<>(List.of(
                job, JobId.shard(job, 0).name(), JobId.key(job + "a", "a").name()));
        Stream.of("?ka", ":key:a", "%3Akey%3Aa", "/a").forEach(end -> names.add(job + end));
        ODD_KEYS.forEach(key -> names.add(JobId.key(job, key).name()));
        Function<String, Claim> claimOn =
                name -> new Claim(name, LockRequest.exclusive(job), Duration.ofSeconds(30), "test");
        List<Claim> claims = names.stream().map(claimOn).toList();

        assertThat(claims).allMatch(claim -> store.acquire(claim).join());

        assertThat(second().store().lockNames(10_000).join().names())
                .filteredOn(name -> name.startsWith(job))
                .containsExactlyInAnyOrderElementsOf(names);
        Claim held = claims.get(names.indexOf(JobId.key(job, "{a}").name()));
        Claim waiter = claimOn.apply(held.name());
        assertThat(queue(second(), waiter)).isEqualTo(QueueResult.WAITING);
        assertThat(store.fence(held).join()).isPresent();
        String digest = store.inspect(held.name()).join().holders().get(0).digest();
        assertThat(store.evict(held.name(), digest).join()).isTrue();
        assertThat(queue(second(), waiter)).isEqualTo(QueueResult.GRANTED);
        second().store().release(waiter).join();
        claims.forEach(claim -> store.release(claim).join());
        assertThat(names).noneMatch(name -> store.isBusy(name).join());
    }

    @Clause
    default void runningKeysAndThoseDueFirstAreFoundWithoutAChange() {
        String job = freshName();
        JobId running = JobId.key(job, "a/{b}%");
        Claim held = new Claim(running.name(), LockRequest.exclusive(job), Duration.ofSeconds(30), "test");
        add(JobId.key(job, "last"), 9);
        add(JobId.key(job, "first"), 1);
        assertThat(first().store().acquire(held).join()).isTrue();
        assertThat(write(running, null, "running", new Listing(Optional.of(at(5)), true, false, true)))
                .isTrue();

        assertThat(second().store().runningKeys(job).join()).containsExactly(running.member());
        assertThat(second().store().runningKeys(job.substring(0, 9)).join()).isEmpty();
        assertThat(second().store().firstDueKeys(job, 2).join()).containsExactly("first", running.member());
        assertThat(take(job, 1, 9, 20).records()).containsOnlyKeys("first");

        assertThat(write(running, "running", "idle", dueAt(5))).isTrue();
        first().store().release(held).join();
        assertThat(second().store().runningKeys(job).join()).isEmpty();
    }
}

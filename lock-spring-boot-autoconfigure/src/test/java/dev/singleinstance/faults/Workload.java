package dev.singleinstance.faults;

import java.util.List;
import java.util.stream.Stream;

/**
 * What every instance runs.
 *
 * @param properties each is {@code name=value}
 * @param jobs the names of the jobs, each of which is due every second
 * @param longJobs those whose runs outlast a ttl, and whose holders are therefore worth cutting off
 * @param lasting the jobs whose keys or shards keep their records in the store
 */
record Workload(
        List<Class<?>> beans, List<String> properties, List<String> jobs, List<String> longJobs, List<String> lasting) {

    /** For a test that judges the history by itself: no job owes any tick. */
    static Workload of(Class<?> bean, List<String> properties) {
        return new Workload(List.of(bean), properties, List.of(), List.of(), List.of());
    }

    /** Adds application locks: one that guards a fenced counter, and one with permits. */
    Workload andCounting() {
        return and(of(Counting.class, List.of())).and(of(Calling.class, List.of()));
    }

    Workload and(Workload other) {
        return new Workload(
                both(beans, other.beans),
                both(properties, other.properties),
                both(jobs, other.jobs),
                both(longJobs, other.longJobs),
                both(lasting, other.lasting));
    }

    /** A lock is never kept, and it alone expires. */
    boolean keeps(Store.Key key) {
        return !key.expires() && lasting.stream().anyMatch(key.name()::contains);
    }

    private static <T> List<T> both(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}

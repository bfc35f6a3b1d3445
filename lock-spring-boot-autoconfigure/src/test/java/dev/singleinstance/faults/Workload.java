package dev.singleinstance.faults;

import java.util.List;
import java.util.stream.Stream;

/**
 * What every instance runs.
 *
 * @param jobs the names of the jobs, each of which is due every second
 * @param longJobs those whose runs outlast a ttl, and whose holders are therefore worth cutting off
 */
record Workload(List<Class<?>> beans, List<String> jobs, List<String> longJobs) {

    Workload andCounting() {
        return new Workload(
                Stream.<Class<?>>concat(beans.stream(), Stream.of(Counting.class))
                        .toList(),
                jobs,
                longJobs);
    }
}

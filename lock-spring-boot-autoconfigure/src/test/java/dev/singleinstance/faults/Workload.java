package dev.singleinstance.faults;

import java.util.List;

/**
 * What every instance runs.
 *
 * @param jobs the names of the jobs, each of which is due every second
 * @param longJobs those whose runs outlast a ttl, and whose holders are therefore worth cutting off
 */
record Workload(List<Class<?>> beans, List<String> jobs, List<String> longJobs) {}

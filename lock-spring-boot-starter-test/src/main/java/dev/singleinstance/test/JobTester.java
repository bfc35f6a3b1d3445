package dev.singleinstance.test;

import dev.singleinstance.JobRunDetails;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * Moves a test's clock, and runs the jobs that come due. Inject it into a test that has {@link AutoConfigureJobTester}.
 *
 * <pre>{@code
 * jobs.crashNextRun("invoicing", 2);
 * jobs.advance(Duration.ofDays(30));
 * assertThat(jobs.runs("invoicing")).hasSize(31);
 * }</pre>
 */
public interface JobTester {

    /**
     * Runs all that comes due within this time, its last instant included, in order: {@code @Scheduled} methods, keys,
     * shards, retries, reruns and catch-up. Each run sees the instant at which it was due. It returns when they have ended
     * and their events are delivered. A job that throws does not fail the test, but shows in {@link #runs}.
     *
     * <p>Blocking jobs run on the calling thread, and so in the test's transaction. Reactive and {@code @Async} ones are
     * awaited.
     *
     * @throws AssertionError if a job has neither ended nor committed a step for 20 s of real time. It names the job
     * @throws IllegalArgumentException if the time is negative, or takes the clock over 100 years past its start
     */
    void advance(Duration time);

    /**
     * Like {@link #advance}, up to an instant.
     *
     * @throws IllegalArgumentException if the clock is past that instant
     */
    void advanceTo(Instant instant);

    /**
     * Each attempt of the job that has started in this test and is over, oldest first. A key or a shard has its own.
     *
     * @throws IllegalArgumentException if there is no such job
     */
    List<JobRunDetails> runs(String job);

    /**
     * Ends the job's next run as the death of its instance would. An {@code Error} unwinds the method, and whatever that
     * catches, it commits no further step and records no outcome. One ttl later the run is found abandoned, and is rerun if
     * its settings say so. Each call is for one more run.
     *
     * @param afterSteps how many steps commit first. With 0 the method is not called. A run that commits fewer dies at its end
     * @throws IllegalArgumentException if there is no such job, or the count is negative
     */
    void crashNextRun(String job, int afterSteps);
}

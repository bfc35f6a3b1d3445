package dev.singleinstance.topology;

import dev.singleinstance.internal.job.run.Firing;
import dev.singleinstance.internal.job.run.Run;
import dev.singleinstance.internal.job.schedule.Trigger;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.TestJob;
import java.time.Instant;
import java.util.Optional;

/** Drives instances by hand, so that a test decides which one fires which tick, and when. */
final class Instances {

    private Instances() {}

    /** Whether the instance ran the tick. Its lock is free again afterwards, so only the record can stop a repeat. */
    static boolean runs(Core instance, String job, Instant tick) {
        Optional<Run> run = instance.job(job, 30_000).start(new Firing(Trigger.CRON, tick));
        run.ifPresent(started -> TestJob.finish(started, null));
        return run.isPresent();
    }

    /** The property for a fixed list of servers, of which one is the primary. */
    static String listing(RedisServer first, RedisServer second) {
        return "spring.data.redis.masterreplica.nodes=%s:%d,%s:%d"
                .formatted(RedisServer.HOST, first.port(), RedisServer.HOST, second.port());
    }
}

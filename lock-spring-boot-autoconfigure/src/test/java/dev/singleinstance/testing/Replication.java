package dev.singleinstance.testing;

import static org.awaitility.Awaitility.await;

import io.lettuce.core.KillArgs;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Starts, awaits and cuts the replication between two servers. */
public final class Replication {

    private Replication() {}

    /** Returns once the new replica has all that the primary has. */
    public static RedisServer startReplicaOf(RedisServer primary, ServerBuild build) {
        primary.commands().configSet("repl-diskless-sync-delay", "0");
        RedisServer replica =
                RedisServer.start(build, "--replicaof", RedisServer.HOST, Integer.toString(primary.port()));
        awaitCaughtUp(primary);
        return replica;
    }

    /** Waits until the server's one replica has acknowledged every write so far, which it does once a second. */
    public static void awaitCaughtUp(RedisServer primary) {
        long written = offset(primary, "master_repl_offset:");
        await().pollInterval(Duration.ofMillis(20)).until(() -> offset(primary, "state=online,offset=") >= written);
    }

    /** The replica lives on and answers reads, but gets no more writes. A frozen one would get them when it wakes. */
    public static void cut(RedisServer replica) {
        // It reconnects at once, and the primary now turns it away.
        replica.commands().configSet("masteruser", "unknown");
        replica.commands().configSet("masterauth", "unknown");
        replica.commands().clientKill(KillArgs.Builder.typeMaster());
    }

    private static long offset(RedisServer primary, String label) {
        Matcher found =
                Pattern.compile(label + "(\\d+)").matcher(primary.commands().info("replication"));
        return found.find() ? Long.parseLong(found.group(1)) : -1;
    }
}

package dev.singleinstance.autoconfigure;

import dev.singleinstance.internal.declaration.Setting;
import dev.singleinstance.internal.sql.SchemaMode;
import dev.singleinstance.internal.sql.Tables;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code lock.*} properties. Durations are bound as text, because Boot would read a bare number as milliseconds.
 *
 * @param store Where locks and job records live: redis, jdbc, mongodb, etcd, or memory for one application context. Defaults to the store of the starter on the class path.
 * @param ttl How soon a dead holder is replaced, from 1s to 1d. It does not limit how long a lock is held.
 * @param keyPrefix Start of every key. It separates fleets that share a store.
 * @param instanceId Name of this instance as shown to operators. Defaults to the host and process id.
 * @param commandTimeout Limit on every call to the store, connecting included.
 * @param shutdownTimeout How long running jobs may take to finish at shutdown, before they are interrupted.
 * @param maxClockSkew How far a job's record may be ahead of this instance's clock before a clock counts as wrong.
 * @param workers Keys and shards that one instance runs at once. With 0 it takes none.
 * @param jobs Overrides of a job's annotation, keyed by the job's name and the attribute, such as billing-run.ttl.
 * @param defaults Attributes for every job that sets them neither in code nor under lock.jobs, such as max-runtime.
 * @param history Settings of the history of each job.
 * @param redis Settings of the Redis store.
 * @param etcd Settings of the etcd store.
 * @param steps Settings of JobSteps.
 * @param jdbc Settings of the SQL store and of the starter's tables.
 */
@ConfigurationProperties("lock")
record LockProperties(
        @Nullable String store,
        @DefaultValue("30s") String ttl,
        @DefaultValue("lock:") String keyPrefix,
        @Nullable String instanceId,
        @DefaultValue("2s") String commandTimeout,
        @DefaultValue("20s") String shutdownTimeout,
        @DefaultValue("10m") String maxClockSkew,
        @DefaultValue("8") int workers,
        @DefaultValue Map<String, String> jobs,
        @DefaultValue Map<String, String> defaults,
        @DefaultValue History history,
        @DefaultValue Redis redis,
        @DefaultValue Etcd etcd,
        @DefaultValue Steps steps,
        @DefaultValue Jdbc jdbc) {

    LockProperties {
        if (workers < 0 || workers > 10_000) {
            throw setting("workers", Integer.toString(workers))
                    .invalid("is out of range", "Use 1 to 10000, or 0 to take no keys or shards.");
        }
    }

    /**
     * The {@code lock.etcd.*} properties.
     *
     * @param endpoints Addresses of the etcd members, such as http://etcd-1:2379.
     * @param username User to log in as, if etcd has authentication enabled.
     * @param password Password of that user.
     * @param ssl TLS settings.
     */
    record Etcd(
            @DefaultValue List<String> endpoints,
            @Nullable String username,
            @Nullable String password,
            @DefaultValue Ssl ssl) {

        @Override
        public String toString() {
            return "lock.etcd";
        }
    }

    /**
     * The {@code lock.etcd.ssl.*} properties.
     *
     * @param bundle Name of the SSL bundle to connect with.
     */
    record Ssl(@Nullable String bundle) {}

    /**
     * The {@code lock.redis.*} properties.
     *
     * @param connectionFactory Name of the RedisConnectionFactory bean whose Redis holds the locks. Defaults to the primary one.
     * @param minReplicas Replicas that must confirm a grant, a renewal and a tick before it counts.
     */
    record Redis(
            @Nullable String connectionFactory,
            @DefaultValue("0") int minReplicas) {

        Redis {
            if (minReplicas < 0) {
                throw setting("redis.min-replicas", Integer.toString(minReplicas))
                        .invalid("is negative", "Use 0, or the number of replicas that must confirm a grant.");
            }
        }
    }

    /**
     * The {@code lock.history.*} properties.
     *
     * @param size Runs and missed ticks that are kept for each job, up to 1000. With 0, only its record's ten runs are.
     * @param includeMessage Whether an exception's message is stored beside its type and frames.
     */
    record History(
            @DefaultValue("100") int size,
            @DefaultValue("true") boolean includeMessage) {
        History {
            if (size < 0 || size > 1000) {
                throw setting("history.size", Integer.toString(size))
                        .invalid("is out of range", "Use 1 to 1000, or 0 to keep no history.");
            }
        }
    }

    /**
     * The {@code lock.steps.*} properties.
     *
     * @param transactionManager Name of the transaction manager bean that steps run in. Defaults to the primary one.
     * @param retention How long a committed step is remembered beyond what its job's catch-up and retries need.
     */
    record Steps(
            @Nullable String transactionManager,
            @DefaultValue("35d") String retention) {

        Steps {
            var unused = setting("steps.retention", retention).positiveDuration();
        }

        Duration retentionTime() {
            return setting("steps.retention", retention).positiveDuration();
        }
    }

    /**
     * The {@code lock.jdbc.*} properties.
     *
     * @param dataSource Name of the DataSource bean whose database holds the locks. Defaults to the primary one.
     * @param initializeSchema Where a missing table is created: in an embedded database, always or never.
     * @param tablePrefix Start of the name of each table, that of the steps too. It may begin with a schema and a dot.
     */
    record Jdbc(
            @Nullable String dataSource,
            @DefaultValue("embedded") SchemaMode initializeSchema,
            @DefaultValue("single_instance_") String tablePrefix) {

        /** With the longest name of an index, that makes PostgreSQL's 63 characters. */
        private static final Pattern PREFIX = Pattern.compile("([A-Za-z_]\\w{0,62}\\.)?[A-Za-z_]\\w{0,46}");

        Jdbc {
            tablePrefix = tablePrefix.strip();
            if (!PREFIX.matcher(tablePrefix).matches()) {
                throw setting("jdbc.table-prefix", tablePrefix)
                        .invalid(
                                "is not the start of a table's name",
                                "Use 1 to 47 letters, digits and underscores, with no quotes, perhaps after a schema and a dot: shop.single_instance_.");
            }
        }

        Tables tables() {
            return new Tables(tablePrefix, initializeSchema);
        }
    }

    static Setting setting(String property, String text) {
        return new Setting("Property lock." + property, text);
    }

    Duration timeout() {
        return setting("command-timeout", commandTimeout).positiveDuration();
    }

    String prefix() {
        if (keyPrefix.isBlank()) {
            throw setting("key-prefix", keyPrefix)
                    .invalid(
                            "would mix locks with the application's own keys",
                            "Give a prefix, or remove the property to get \"lock:\".");
        }
        if (keyPrefix.contains("{") || keyPrefix.contains("}")) {
            throw setting("key-prefix", keyPrefix)
                    .invalid("has a brace, and Redis Cluster reads braces as a hash tag", "Remove the braces.");
        }
        return setting("key-prefix", keyPrefix).name();
    }

    String instance() {
        if (instanceId != null && !instanceId.isBlank()) {
            return setting("instance-id", instanceId).name();
        }
        String host;
        try {
            host = InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException e) {
            host = "unknown-host";
        }
        return host + ":" + ProcessHandle.current().pid();
    }
}

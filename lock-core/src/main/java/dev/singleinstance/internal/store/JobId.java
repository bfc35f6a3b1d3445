package dev.singleinstance.internal.store;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.internal.Text;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Names something that has a record: a job, one of its keys, or one of its shards. Keys and shards are the job's
 * <i>members</i>.
 *
 * @param member the key or the shard's number, and empty for the job itself
 */
public record JobId(String job, Kind kind, String member) {
    private static final int MAX_KEY_LENGTH = 512;

    public enum Kind {
        JOB(""),
        KEY(Text.BEFORE_KEY),
        SHARD(Text.BEFORE_SHARD);

        private final String mark;

        Kind(String mark) {
            this.mark = mark;
        }
    }

    public static JobId of(String job) {
        return new JobId(job, Kind.JOB, "");
    }

    public static JobId key(String job, String key) {
        return new JobId(job, Kind.KEY, key);
    }

    public static JobId shard(String job, int shard) {
        return new JobId(job, Kind.SHARD, Integer.toString(shard));
    }

    /** Reverses {@link #name}. */
    public static JobId parse(String name) {
        for (Kind kind : List.of(Kind.KEY, Kind.SHARD)) {
            int at = name.indexOf(kind.mark);
            if (at >= 0) {
                return new JobId(name.substring(0, at), kind, name.substring(at + kind.mark.length()));
            }
        }
        return of(name);
    }

    /** Like {@link #parse}, but empty for the name of a plain lock or job. */
    public static Optional<JobId> parseMember(String name) {
        return Optional.of(parse(name)).filter(id -> !id.isJob());
    }

    /**
     * The name to use wherever a store takes the name of a lock, a record or a history. A member's has half of a
     * surrogate pair as its separator, which no user's lock name may contain, so the two cannot collide. That also makes
     * it invalid in UTF-8: a store must split or escape it, and a message must show it through {@link Text#quote}.
     */
    public String name() {
        return isJob() ? job : job + kind.mark + member;
    }

    /** A shard holds a range of its job's lock. */
    public String lockName() {
        return isKey() ? name() : job;
    }

    public boolean isJob() {
        return kind == Kind.JOB;
    }

    public boolean isKey() {
        return kind == Kind.KEY;
    }

    public boolean isShard() {
        return kind == Kind.SHARD;
    }

    public JobId parent() {
        return of(job);
    }

    public Optional<String> key() {
        return isKey() ? Optional.of(member) : Optional.empty();
    }

    /** From 0, and 0 unless it is a shard. */
    public int shard() {
        return isShard() ? Integer.parseInt(member) : 0;
    }

    public JobId forShard(int shard) {
        return shard(job, shard);
    }

    /** Throws {@link IllegalArgumentException} if the text is no legal key. */
    public JobId forKey(@Nullable String key) {
        if (key == null || key.isBlank() || key.length() > MAX_KEY_LENGTH || !Text.isWellFormed(key)) {
            throw new IllegalArgumentException("A key of job " + quote(job) + " must be 1 to " + MAX_KEY_LENGTH
                    + " whole characters and not blank, but "
                    + (key == null
                            ? "is null"
                            : key.isBlank()
                                    ? "is blank"
                                    : key.length() > MAX_KEY_LENGTH
                                            ? "has " + key.length()
                                            : "has half of a surrogate pair"));
        }
        return key(job, key);
    }
}

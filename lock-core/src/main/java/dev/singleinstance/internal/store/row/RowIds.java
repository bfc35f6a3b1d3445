package dev.singleinstance.internal.store.row;

import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.internal.store.StoredNames;
import dev.singleinstance.spi.RowStore.LockRow;
import dev.singleinstance.spi.RowStore.RecordRow;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;

/** How names become the ids of rows. Part of the stored format. */
public record RowIds(String prefix) {

    /** The id of the name's lock, and of its record. The name may be a member's. */
    public String of(String name) {
        return HexFormat.of().formatHex(sha256(Text.escape(prefix, c -> c == '%' || c == '\n') + "\n" + spell(name)));
    }

    /** What the records of a job's keys, or of its shards, have in common. */
    public String listOf(String job, JobId.Kind kind) {
        return of(new JobId(job, kind, "").name());
    }

    public RecordRow rowOf(JobId member, String text, Listing listing) {
        return new RecordRow(
                of(member.name()),
                listOf(member.job(), member.kind()),
                member.member(),
                text,
                listing.due().map(Instant::toEpochMilli).orElse(null),
                listing.scheduled(),
                listing.failing());
    }

    public static byte[] sha256(String text) {
        try {
            return MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    /** What the records of all jobs have in common, and the id of the fencing counter. No job has an empty name. */
    String fleet() {
        return of("");
    }

    /** With a new version, at random. */
    LockRow lockRow(String name, String ledger) {
        return new LockRow(of(name), ThreadLocalRandom.current().nextLong(), prefix, spell(name), ledger);
    }

    static String nameIn(String spelled) {
        return Text.unescape(StoredNames.restoreMarks(spelled));
    }

    private static String spell(String name) {
        return StoredNames.escape(name, c -> c == '%');
    }
}

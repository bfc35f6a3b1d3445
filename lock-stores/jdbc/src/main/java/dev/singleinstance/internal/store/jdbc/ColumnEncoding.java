package dev.singleinstance.internal.store.jdbc;

import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.StoredNames;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** How names become the values of columns. Part of the stored format. */
record ColumnEncoding(String prefix) {

    static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    static String text(byte[] bytes) {
        return new String(bytes, StandardCharsets.UTF_8);
    }

    /** A record's version is taken from its text, so that a write need not send the old text to compare it. */
    static long versionOf(String text) {
        return ByteBuffer.wrap(sha256(text)).getLong();
    }

    /** The name may be a member's. */
    static String spell(String name) {
        return StoredNames.escape(name, c -> c == '%');
    }

    static String nameIn(byte[] spelled) {
        return Text.unescape(StoredNames.restoreMarks(text(spelled)));
    }

    /** The key of the name's lock, and of its record. */
    byte[] id(String name) {
        return sha256(Text.escape(prefix, c -> c == '%' || c == '\n') + "\n" + spell(name));
    }

    /** What the records of a job's keys, or of its shards, have in common. */
    byte[] listOf(String job, JobId.Kind kind) {
        return id(new JobId(job, kind, "").name());
    }

    /** What the records of all jobs have in common, and the key of the fencing counter. No job has an empty name. */
    byte[] fleet() {
        return id("");
    }

    private static byte[] sha256(String text) {
        try {
            return MessageDigest.getInstance("SHA-256").digest(bytes(text));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}

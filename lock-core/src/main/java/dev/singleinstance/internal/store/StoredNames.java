package dev.singleinstance.internal.store;

import dev.singleinstance.internal.Text;
import java.util.function.IntPredicate;

/**
 * Escapes a name, which may be a {@link JobId#name}, for use in a store's key. A member becomes
 * {@code report%3Akey%3Aacme}. No other name can give that text, because a percent sign in a name is escaped and a
 * colon never is.
 */
public final class StoredNames {

    private static final String KEY = "%3Akey%3A";
    private static final String SHARD = "%3Ashard%3A";

    private StoredNames() {}

    /** The percent sign must be among the reserved characters. */
    public static String escape(String name, IntPredicate reserved) {
        return Text.escape(name, reserved).replace(Text.BEFORE_KEY, KEY).replace(Text.BEFORE_SHARD, SHARD);
    }

    /** The first step in reversing {@link #escape}. It leaves the reserved characters escaped. */
    public static String restoreMarks(String stored) {
        return stored.replace(KEY, Text.BEFORE_KEY).replace(SHARD, Text.BEFORE_SHARD);
    }
}

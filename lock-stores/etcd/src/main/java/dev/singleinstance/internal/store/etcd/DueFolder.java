package dev.singleinstance.internal.store.etcd;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.ByteString;
import io.etcd.jetcd.api.KeyValue;
import io.etcd.jetcd.api.RangeRequest;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A folder with a key for each key or shard that will come due, named by its time and then its id.
 *
 * <p>etcd counts every key in a range, whatever the limit. So reads stop at a horizon, some way behind the first key.
 * Wherever that is, they find the first keys: it only decides how much etcd counts.
 */
final class DueFolder {

    private static final int WINDOW = 1000;
    private static final int DIGITS = 19;

    record Entry(String id, Instant due, long revision) {}

    private final String folder;
    private volatile @Nullable ByteString horizon;

    DueFolder(String folder) {
        this.folder = folder;
    }

    String key(String id, Instant due) {
        String millis = Long.toString(due.toEpochMilli());
        return folder + "0".repeat(DIGITS - millis.length()) + millis + "/" + id;
    }

    /** The entries that are due first. */
    CompletableFuture<List<Entry>> first(Etcd etcd, int count) {
        ByteString end = horizon;
        RangeRequest.Builder near = end == null ? all() : all().setRangeEnd(end);
        return etcd.read(near.setLimit(count))
                .thenCompose(read -> read.getCount() > 2 * WINDOW || (end != null && read.getCount() < count)
                        ? moveHorizon(etcd)
                        : completedFuture(read.getKvsList()))
                .thenApply(keys -> keys.stream().limit(count).map(this::entry).toList());
    }

    private CompletableFuture<List<KeyValue>> moveHorizon(Etcd etcd) {
        return etcd.read(all().setLimit(WINDOW)).thenApply(read -> {
            horizon = read.getMore() ? read.getKvs(WINDOW - 1).getKey() : null;
            return read.getKvsList();
        });
    }

    private RangeRequest.Builder all() {
        return Etcd.under(folder).setKeysOnly(true);
    }

    private Entry entry(KeyValue stored) {
        String name = stored.getKey().toStringUtf8().substring(folder.length());
        return new Entry(
                name.substring(DIGITS + 1),
                Instant.ofEpochMilli(Long.parseLong(name.substring(0, DIGITS))),
                stored.getModRevision());
    }
}

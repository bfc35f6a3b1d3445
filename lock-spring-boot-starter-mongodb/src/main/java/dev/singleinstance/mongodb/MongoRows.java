package dev.singleinstance.mongodb;

import static com.mongodb.client.model.Filters.and;
import static com.mongodb.client.model.Filters.eq;
import static com.mongodb.client.model.Filters.exists;
import static com.mongodb.client.model.Updates.set;
import static java.util.Objects.requireNonNull;

import com.mongodb.ErrorCategory;
import com.mongodb.MongoClientSettings;
import com.mongodb.MongoWriteException;
import com.mongodb.ReadConcern;
import com.mongodb.ReadPreference;
import com.mongodb.WriteConcern;
import com.mongodb.client.FindIterable;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Aggregates;
import com.mongodb.client.model.Facet;
import com.mongodb.client.model.Field;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.IndexModel;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.Indexes;
import com.mongodb.client.model.Projections;
import com.mongodb.client.model.PushOptions;
import com.mongodb.client.model.Sorts;
import com.mongodb.client.model.UpdateOptions;
import com.mongodb.client.model.Updates;
import com.mongodb.client.result.UpdateResult;
import dev.singleinstance.spi.RowStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.bson.Document;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/** The rows in two collections. A record's document also has its history, so that one write deletes both. */
final class MongoRows implements RowStore {

    /** The server's clock, in microseconds since the epoch. */
    private static final Document NOW = new Document("$multiply", List.of(new Document("$toLong", "$$NOW"), 1000));

    private static final UpdateOptions UPSERT = new UpdateOptions().upsert(true);

    private volatile MongoDatabase database;

    /** Whatever the application has set, a lock must outlive a failover, and no read may come from a secondary. */
    MongoRows(MongoDatabase database) {
        this.database = database.withReadPreference(ReadPreference.primary())
                .withReadConcern(ReadConcern.MAJORITY)
                .withWriteConcern(WriteConcern.MAJORITY.withJournal(true))
                .withCodecRegistry(MongoClientSettings.getDefaultCodecRegistry());
    }

    @Override
    public synchronized void prepare(Duration timeout) {
        database = database.withTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
        records()
                .createIndexes(List.of(
                        index(exists("due"), "list", "due"),
                        index(eq("scheduled", true), "list", "scheduled", "name"),
                        index(eq("failing", true), "list", "failing", "name")));
    }

    /** A facet gives one document even if nothing matches, and so carries the time. */
    @Override
    public LockReading readLock(String id) {
        Document found = requireNonNull(locks().aggregate(List.of(
                        Aggregates.match(eq(id)),
                        Aggregates.facet(new Facet("rows", Aggregates.limit(1))),
                        Aggregates.set(new Field<>("now", NOW))))
                .first());
        long now = found.getLong("now");
        return found.getList("rows", Document.class).stream()
                .map(row ->
                        new LockReading(now, row.getLong("version"), row.getString("ledger"), row.getLong("expires")))
                .findAny()
                .orElse(LockReading.absent(now));
    }

    /** Only a pipeline can read the clock. There, text that begins with a dollar sign must be marked as text. */
    @Override
    public boolean writeLock(LockRow row, @Nullable Long expectedVersion, long keepMicros) {
        List<Bson> change = List.of(Aggregates.set(
                new Field<>("version", row.version()),
                new Field<>("fleet", new Document("$literal", row.fleet())),
                new Field<>("name", new Document("$literal", row.name())),
                new Field<>("ledger", new Document("$literal", row.ledger())),
                new Field<>("expires", new Document("$add", List.of(NOW, keepMicros)))));
        return expectedVersion == null
                ? unlessPresent(() -> locks().updateOne(and(eq(row.id()), exists("version", false)), change, UPSERT))
                : matched(locks().updateOne(and(eq(row.id()), eq("version", expectedVersion)), change));
    }

    @Override
    public boolean deleteLock(String id, long expectedVersion) {
        return locks().deleteOne(and(eq(id), eq("version", expectedVersion))).getDeletedCount() > 0;
    }

    @Override
    public boolean deleteExpiredLocks() {
        return locks().deleteMany(expires("$lt")).getDeletedCount() > 0;
    }

    @Override
    public List<String> scanLocks(String fleet, int limit) {
        return names(locks().find(and(eq("fleet", fleet), expires("$gt"))).limit(limit));
    }

    @Override
    public Optional<String> readRecord(String id) {
        return Optional.ofNullable(records()
                        .find(eq(id))
                        .projection(Projections.include("text"))
                        .first())
                .map(row -> row.getString("text"));
    }

    /** A job's history may have come first, and left a document without a text. */
    @Override
    public boolean writeRecord(RecordRow row, @Nullable String expectedText) {
        Bson change = Updates.combine(
                set("list", row.list()),
                set("name", row.name()),
                set("text", row.text()),
                row.due() == null ? Updates.unset("due") : set("due", row.due()),
                set("scheduled", row.scheduled()),
                set("failing", row.failing()));
        return expectedText == null
                ? unlessPresent(() -> records().updateOne(and(eq(row.id()), exists("text", false)), change, UPSERT))
                : matched(records().updateOne(and(eq(row.id()), eq("text", expectedText)), change));
    }

    @Override
    public boolean deleteRecord(String id, String expectedText) {
        return records().deleteOne(and(eq(id), eq("text", expectedText))).getDeletedCount() > 0;
    }

    @Override
    public List<DueRow> scanDue(String list, int skip, int limit) {
        return records()
                .find(and(eq("list", list), exists("due")))
                .projection(Projections.include("name", "text", "due"))
                .sort(Sorts.ascending("due"))
                .skip(skip)
                .limit(limit)
                .map(row -> new DueRow(
                        row.getString("_id"), row.getString("name"), row.getString("text"), row.getLong("due")))
                .into(new ArrayList<>());
    }

    @Override
    public boolean postpone(DueRow row, long due) {
        return matched(records()
                .updateOne(and(eq(row.id()), eq("text", row.text()), eq("due", row.due())), set("due", due)));
    }

    @Override
    public List<String> scanNames(String list, boolean failing, String from, int limit) {
        return names(records()
                .find(and(eq("list", list), eq(failing ? "failing" : "scheduled", true), Filters.gte("name", from)))
                .sort(Sorts.ascending("name"))
                .limit(limit));
    }

    @Override
    public void appendHistory(String id, boolean needsRecord, String entry, int keep) {
        records()
                .updateOne(
                        eq(id),
                        Updates.pushEach(
                                "history",
                                List.of(entry),
                                new PushOptions().position(0).slice(keep)),
                        new UpdateOptions().upsert(!needsRecord));
    }

    @Override
    public List<String> readHistory(String id, int limit) {
        Document row = records()
                .find(eq(id))
                .projection(Projections.slice("history", limit))
                .first();
        return row == null ? List.of() : row.getList("history", String.class, List.of());
    }

    private MongoCollection<Document> locks() {
        return database.getCollection("single_instance_lock");
    }

    private MongoCollection<Document> records() {
        return database.getCollection("single_instance_record");
    }

    private static IndexModel index(Bson only, String... fields) {
        return new IndexModel(Indexes.ascending(fields), new IndexOptions().partialFilterExpression(only));
    }

    private static Bson expires(String comparedToNow) {
        return Filters.expr(new Document(comparedToNow, List.of("$expires", NOW)));
    }

    private static List<String> names(FindIterable<Document> rows) {
        return rows.projection(Projections.include("name"))
                .map(row -> row.getString("name"))
                .into(new ArrayList<>());
    }

    private static boolean matched(UpdateResult result) {
        return result.getMatchedCount() > 0;
    }

    private static boolean unlessPresent(Runnable upsert) {
        try {
            upsert.run();
            return true;
        } catch (MongoWriteException e) {
            if (e.getError().getCategory() == ErrorCategory.DUPLICATE_KEY) {
                return false;
            }
            throw e;
        }
    }
}

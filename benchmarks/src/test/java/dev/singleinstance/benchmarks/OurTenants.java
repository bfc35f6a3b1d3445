package dev.singleinstance.benchmarks;

import static org.awaitility.Awaitility.await;

import dev.singleinstance.JobKey;
import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.job.record.JobRecord;
import dev.singleinstance.internal.job.record.RecordCodec;
import dev.singleinstance.internal.store.JobId;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.MemberStore.Listing;
import dev.singleinstance.testing.Threads;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.springframework.context.ConfigurableApplicationContext;

/** An application with one keyed job. */
final class OurTenants implements Tenants {

    private static final int CALLERS = 64;
    private static final int BATCH = 50_000;

    static class Reports {
        private final Turnstile turnstile;

        Reports(Turnstile turnstile) {
            this.turnstile = turnstile;
        }

        @SingleInstance(name = "warm-up")
        void warmUp(@JobKey String key) {}

        @SingleInstance(name = "report")
        void report(@JobKey String tenant) {
            turnstile.pass(tenant);
        }
    }

    private final Turnstile turnstile;
    private final ConfigurableApplicationContext app;
    private final JobScheduler scheduler;

    OurTenants(Store store, Turnstile turnstile, String... properties) {
        this.turnstile = turnstile;
        app = store.start(Reports.class, () -> new Reports(turnstile), properties);
        scheduler = app.getBean(JobScheduler.class);
    }

    /** Each key is a copy of one that has had ten runs, as a record in use is longer than a new one. */
    @Override
    public void addDue(int from, int to) throws Exception {
        LockStore store = app.getBean(LockStore.class);
        Instant tick = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        String used = usedRecord(store, tick);
        Listing due = new Listing(Optional.of(tick), true, false);
        for (int batch = from; batch < to; batch += CALLERS) {
            IntStream.range(batch, Math.min(to, batch + CALLERS))
                    .mapToObj(key ->
                            store.writeMember(JobId.key("report", Integer.toString(key)), null, used, due, false))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
    }

    /** With a daily schedule that has come due at that tick. */
    private String usedRecord(LockStore store, Instant tick) {
        scheduler.schedule("warm-up", "key", JobSchedule.every(Duration.ofMillis(100)));
        JobRecord used = await().until(
                        () -> RecordCodec.decode(
                                store.readRecord(JobId.key("warm-up", "key").name())
                                        .join()
                                        .orElseThrow()),
                        record -> record.revision() > 20 && record.running().isEmpty());
        scheduler.unschedule("warm-up", "key");
        return RecordCodec.encode(used.with(next -> {
            next.schedule =
                    JobSchedule.cron(Tenants.dailyAt(tick), ZoneOffset.UTC).toString();
            next.since = tick.minusSeconds(60);
            next.newestTicks = Map.of();
        }));
    }

    void add(int from, int to, Supplier<Instant> firstTick) throws Exception {
        // In batches, since Threads gives each two minutes.
        for (int batch = from; batch < to; batch += BATCH) {
            int first = batch;
            Threads.inParallel(CALLERS, caller -> {
                for (int key = first + caller; key < Math.min(to, first + BATCH); key += CALLERS) {
                    schedule(key, firstTick.get());
                }
            });
        }
    }

    void schedule(int key, Instant firstTick) {
        scheduler.schedule(
                "report", Integer.toString(key), JobSchedule.cron(Tenants.dailyAt(firstTick), ZoneOffset.UTC));
    }

    @Override
    public void close() {
        turnstile.open();
        app.close();
    }
}

package dev.singleinstance.benchmarks;

import com.zaxxer.hikari.HikariDataSource;
import dev.singleinstance.Lease;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockRequest;
import dev.singleinstance.testing.Threads;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.springframework.jdbc.core.JdbcTemplate;

/** Ten thousand leases of ten seconds, held on PostgreSQL for ten minutes, and what their renewals do to the table. */
final class LongLeases {

    private static final int LEASES = 10_000;
    private static final int THREADS = 50;
    private static final int SECONDS = Benchmarks.scaled(600);
    private static final int SECONDS_PER_LINE = 30;

    private static final String LEAST_LEFT = """
            SELECT min(expires) / 1000 - (extract(epoch FROM clock_timestamp()) * 1000)::bigint FROM single_instance_lock""";

    private static final String TABLE = """
            SELECT pg_table_size(relid) / 1024 AS table_kb, pg_indexes_size(relid) / 1024 AS index_kb,
              n_tup_upd AS updates, n_tup_hot_upd AS heap_only, autovacuum_count AS vacuums
            FROM pg_stat_user_tables WHERE relname = 'single_instance_lock'""";

    private LongLeases() {}

    static void run(String jdbcUrl) throws Exception {
        Store store = Store.sql(jdbcUrl);
        try (var holder = store.start(Object.class, Object::new, "lock.ttl=10s");
                var rival = store.start(Object.class, Object::new);
                HikariDataSource pool = SqlLibrary.pool(jdbcUrl, 1)) {
            List<Lease> held = takeAll(holder.getBean(LockManager.class));
            watch(new JdbcTemplate(pool), held);
            System.out.printf(
                    "%,d taken, %,d lapsed, %,d granted to a rival at the end%n",
                    held.size(),
                    lapsed(held),
                    takeAll(rival.getBean(LockManager.class)).size());
        }
    }

    private static List<Lease> takeAll(LockManager locks) throws Exception {
        Queue<Lease> granted = new ConcurrentLinkedQueue<>();
        Threads.inParallel(THREADS, thread -> {
            for (int i = thread; i < LEASES; i += THREADS) {
                locks.tryAcquire(LockRequest.exclusive("lease-" + i)).ifPresent(granted::add);
            }
        });
        return List.copyOf(granted);
    }

    private static void watch(JdbcTemplate sql, List<Lease> held) throws InterruptedException {
        long leastLeft = Long.MAX_VALUE;
        for (int second = 0; second <= SECONDS; second++) {
            leastLeft = Math.min(leastLeft, sql.queryForObject(LEAST_LEFT, Long.class));
            if (second % SECONDS_PER_LINE == 0) {
                System.out.printf(
                        "%3d s: %,d lapsed, at least %,d ms left so far, %s%n",
                        second, lapsed(held), leastLeft, sql.queryForMap(TABLE));
            }
            Thread.sleep(1000);
        }
    }

    private static long lapsed(List<Lease> held) {
        return held.stream().filter(lease -> !lease.isHeld()).count();
    }
}

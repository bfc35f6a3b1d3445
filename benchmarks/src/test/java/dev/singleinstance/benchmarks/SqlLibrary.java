package dev.singleinstance.benchmarks;

import com.zaxxer.hikari.HikariDataSource;
import dev.singleinstance.LockManager;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.provider.jdbctemplate.JdbcTemplateLockProvider;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.integration.jdbc.lock.DefaultLockRepository;
import org.springframework.integration.jdbc.lock.JdbcLockRegistry;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;

/** Each library on PostgreSQL, set up as its documentation advises. */
enum SqlLibrary {
    FLOOR,
    OURS,
    SHEDLOCK,
    SPRING_INTEGRATION;

    /** A peer gets a pool with a connection for each of its threads. */
    Library.Client connect(String url, int threads) {
        return switch (this) {
            case FLOOR -> floor(pool(url, threads));
            case OURS -> ours(url);
            case SHEDLOCK -> shedLock(pool(url, threads));
            case SPRING_INTEGRATION -> springIntegration(pool(url, threads));
        };
    }

    static HikariDataSource pool(String url, int size) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setMaximumPoolSize(size);
        return pool;
    }

    /** One commit for each grant, and nothing else. It is no usable lock: its clients take turns through a lock in this JVM. */
    static Library.Client floorForWaiting(String url, Lock turn) {
        HikariDataSource pool = pool(url, 1);
        JdbcTemplate sql = new JdbcTemplate(pool);
        sql.execute("CREATE TABLE IF NOT EXISTS turn AS SELECT '' AS owner");
        return new Library.Client(
                name -> {
                    Runnable release = Library.locked(turn);
                    sql.update("UPDATE turn SET owner = ?", UUID.randomUUID().toString());
                    return release;
                },
                pool::close);
    }

    private static Library.Client floor(HikariDataSource pool) {
        JdbcTemplate sql = new JdbcTemplate(pool);
        sql.execute("CREATE TABLE bare_lock (name TEXT PRIMARY KEY, owner TEXT NOT NULL)");
        return new Library.Client(
                name -> {
                    String token = UUID.randomUUID().toString();
                    sql.update("INSERT INTO bare_lock VALUES (?, ?)", name, token);
                    return () -> sql.update("DELETE FROM bare_lock WHERE name = ? AND owner = ?", name, token);
                },
                pool::close);
    }

    private static Library.Client ours(String url) {
        ConfigurableApplicationContext app = Store.sql(url).start(Object.class, Object::new, "lock.ttl=" + Library.TTL);
        return new Library.Client(Library.locker(app.getBean(LockManager.class)), app::close);
    }

    private static Library.Client shedLock(HikariDataSource pool) {
        JdbcTemplate sql = new JdbcTemplate(pool);
        sql.execute("""
                CREATE TABLE shedlock (
                  name VARCHAR(64) PRIMARY KEY, lock_until TIMESTAMP NOT NULL,
                  locked_at TIMESTAMP NOT NULL, locked_by VARCHAR(255) NOT NULL)
                """);
        LockProvider locks = new JdbcTemplateLockProvider(JdbcTemplateLockProvider.Configuration.builder()
                .withJdbcTemplate(sql)
                .usingDbTime()
                .build());
        return new Library.Client(Library.locker(locks, Library.TTL), pool::close);
    }

    private static Library.Client springIntegration(HikariDataSource pool) {
        new JdbcTemplate(pool).execute("""
                CREATE TABLE IF NOT EXISTS int_lock (
                  lock_key CHAR(36), region VARCHAR(100), client_id CHAR(36),
                  created_date TIMESTAMP NOT NULL, expired_after TIMESTAMP NOT NULL, PRIMARY KEY (lock_key, region))
                """);
        DefaultLockRepository repository = new DefaultLockRepository(pool);
        repository.setInsertQuery(repository.getInsertQuery() + " ON CONFLICT DO NOTHING");
        repository.setTransactionManager(new DataSourceTransactionManager(pool));
        repository.afterPropertiesSet();
        repository.afterSingletonsInstantiated();
        JdbcLockRegistry registry = new JdbcLockRegistry(repository, Library.TTL);
        return new Library.Client(name -> Library.locked(registry.obtain(name)), pool::close);
    }
}

package dev.singleinstance.published;

import dev.singleinstance.JobScheduler;
import dev.singleinstance.JobSteps;
import dev.singleinstance.LockContext;
import dev.singleinstance.LockManager;
import dev.singleinstance.LossReason;
import java.time.Instant;
import java.util.List;
import org.slf4j.Logger;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What the manual's examples use without declaring it. They are only compiled, so nothing here has a value. */
public abstract class ExampleApplication {

    public static LockManager locks;
    public static LockContext context;
    public static JobSteps steps;
    public static JobScheduler scheduler;
    public static Logger log;

    public static Accounts accounts;
    public static Invoices invoices;
    public static ReactiveAccounts reactiveAccounts;
    public static ReactiveInvoices reactiveInvoices;
    public static Pager pager;

    public abstract void insertOrder(long order, Instant remindAt);

    public abstract boolean markReminded(long order, Instant due);

    public abstract void addReminder(long order);

    public abstract void addStatement(String tenant, Instant tick);

    public abstract List<Long> depositsIn(int shard, int shards);

    public abstract void addInterest(long deposit, Instant tick);

    /** Stands in for ShedLock's, which only the module {@code benchmarks} depends on. */
    public @interface SchedulerLock {
        String name();

        String lockAtMostFor();

        String lockAtLeastFor();
    }

    public interface Billing {
        void bill();
    }

    public interface Account {
        String id();
    }

    public interface Accounts {
        List<Account> all();

        List<Account> inShard(int shard, int shards);
    }

    public interface Invoices {
        void add(Account account, Instant tick);

        void markStopped(Instant tick, LossReason reason);
    }

    public interface InvoiceRepository {
        List<?> findByBilledAt(Instant tick);
    }

    public interface ReactiveAccounts {
        Flux<Account> all();
    }

    public interface ReactiveInvoices {
        Mono<Void> add(Account account, Instant tick);
    }

    public interface Pager {
        void call(String job);
    }

    public static dev.singleinstance.spi.RowStore myStore() {
        return null;
    }
}

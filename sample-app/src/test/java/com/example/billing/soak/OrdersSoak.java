package com.example.billing.soak;

import dev.singleinstance.testing.SqlServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** What {@code scripts/soak --orders} runs. Its arguments are the folder for logs, and the seed of the faults. */
final class OrdersSoak {

    static final int ORDERS = 20_000;

    private static final String OPEN = "select count(*) from customer_order where state = 'open'";

    /** Each counts what must not be. */
    private static final Map<String, String> RULES = Map.of(
            "Never reminded",
            OPEN,
            "Not reminded exactly once",
            "select count(*) from customer_order o left join (select order_id, count(*) n from reminder group by 1) r on order_id = id"
                    + " where coalesce(n, 0) <> case state when 'reminded' then 1 else 0 end",
            "Reminded early",
            "select count(*) from reminder join customer_order on id = order_id where sent_at < remind_at - interval '1 ms'",
            "Scheduled without an order, or after a cancel",
            "select count(*) from single_instance_record r left join customer_order o on o.id::text = convert_from(r.name, 'UTF8')"
                    + " where convert_from(content, 'UTF8') like '%schedule=once%' and coalesce(state, 'cancelled') = 'cancelled'");

    private OrdersSoak() {}

    public static void main(String[] args) throws Exception {
        System.out.printf("Seed %s, logs in %s%n", args[1], args[0]);
        Random random = new Random(Long.parseLong(args[1]));
        Path logs = Files.createDirectories(Path.of(args[0]));
        long broken = 0;
        try (SqlServer postgres = SqlServer.start(SqlServer.Kind.POSTGRESQL)) {
            // PostgreSQL is never killed here, so there is no need to wait for its disk.
            String database = postgres.newDatabase() + "&options=-c%20synchronous_commit=off";
            DataSource source = new DriverManagerDataSource(database);
            new ResourceDatabasePopulator(new ClassPathResource("schema.sql")).execute(source);
            JdbcTemplate jdbc = new JdbcTemplate(source);
            jdbc.execute("create sequence orders");
            List<String> arguments = List.of(
                    "--spring.datasource.url=" + database,
                    "--spring.autoconfigure.exclude=org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration",
                    "--lock.store=jdbc",
                    "--lock.jdbc.initialize-schema=always",
                    // So that a deploy has runs to hand over.
                    "--lock.shutdown-timeout=0s");
            try (Fleet fleet = new Fleet(OrdersApplication.class, arguments, logs)) {
                Map<String, Integer> faults = new TreeMap<>();
                for (int kind = 0; jdbc.queryForObject("select last_value from orders", Long.class) < ORDERS; kind++) {
                    faults.merge(strike(fleet, kind % 3, random), 1, Integer::sum);
                    watch(fleet, Duration.ofMillis(random.nextInt(1000, 4000)), () -> false);
                }
                System.out.println("Faults: " + faults);
                watch(fleet, Duration.ofMinutes(3), () -> jdbc.queryForObject(OPEN, Long.class) == 0);
                // A reminder that is one too many would come now.
                watch(fleet, Duration.ofSeconds(10), () -> false);
            }
            System.out.println(
                    "Orders: " + jdbc.queryForList("select state, count(*) from customer_order group by 1 order by 1"));
            for (Map.Entry<String, String> rule : new TreeMap<>(RULES).entrySet()) {
                long count = jdbc.queryForObject(rule.getValue(), Long.class);
                System.out.println(rule.getKey() + ": " + count);
                broken += count;
            }
        }
        System.exit(broken == 0 ? 0 : 1);
    }

    private static String strike(Fleet fleet, int kind, Random random) throws InterruptedException {
        Fleet.Member victim = fleet.member(random.nextInt(Fleet.SIZE));
        switch (kind) {
            case 0 -> {
                victim.killAndReplace();
                victim.awaitUp();
                return "kill";
            }
            case 1 -> {
                victim.freeze(Duration.ofMillis(random.nextInt(1000, 4000)));
                watch(fleet, Duration.ofMillis(4100), () -> false);
                return "freeze";
            }
            default -> {
                IntStream.range(0, Fleet.SIZE).mapToObj(fleet::member).forEach(Fleet.Member::stopAndReplace);
                return "rolling deploy";
            }
        }
    }

    private static void watch(Fleet fleet, Duration limit, BooleanSupplier condition) throws InterruptedException {
        Instant end = Instant.now().plus(limit);
        do {
            Thread.sleep(200);
            fleet.tend();
        } while (!condition.getAsBoolean() && Instant.now().isBefore(end));
    }
}

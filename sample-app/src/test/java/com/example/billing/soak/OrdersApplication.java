package com.example.billing.soak;

import com.example.billing.Orders;
import java.time.Instant;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** What each JVM of the orders' soak runs: the recipe as it stands, and customers who keep it busy. */
@EnableAutoConfiguration
@Import(Orders.class)
class OrdersApplication {

    public static void main(String[] args) {
        SpringApplication application = new SpringApplication(OrdersApplication.class);
        application.setWebApplicationType(WebApplicationType.NONE);
        ConfigurableApplicationContext context = application.run(args);
        System.out.println(InvoicingApplication.UP);
        for (int i = 0; i < 2; i++) {
            Thread customer = new Thread(() -> shop(context));
            customer.setDaemon(true);
            customer.start();
        }
        LockSupport.park();
    }

    private static void shop(ConfigurableApplicationContext context) {
        Orders orders = context.getBean(Orders.class);
        JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
        TransactionTemplate transactions = context.getBean(TransactionTemplate.class);
        Random random = new Random();
        Consumer<Runnable> mostlyCommit = change -> transactions.executeWithoutResult(transaction -> {
            change.run();
            if (random.nextInt(8) == 0) {
                transaction.setRollbackOnly();
            }
        });
        Supplier<Instant> soon = () -> Instant.now().plusMillis(random.nextInt(-500, 4000));
        while (context.isActive()) {
            long order = jdbc.queryForObject("select nextval('orders')", Long.class);
            if (order > OrdersSoak.ORDERS) {
                return;
            }
            // So that the orders last through all kinds of fault.
            LockSupport.parkNanos(25_000_000);
            mostlyCommit.accept(() -> orders.place(order, soon.get()));
            long recent = order - random.nextInt(300);
            switch (random.nextInt(6)) {
                case 0, 1 -> mostlyCommit.accept(() -> orders.move(recent, soon.get()));
                case 2 -> mostlyCommit.accept(() -> orders.cancel(recent));
                default -> {}
            }
        }
    }
}

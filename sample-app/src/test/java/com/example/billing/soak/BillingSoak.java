package com.example.billing.soak;

import static com.example.billing.soak.FastClock.DAY;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.singleinstance.testing.SqlServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/**
 * What {@code scripts/soak --billing} runs. Its arguments are the folder for logs, the seed, how many seconds the faults
 * go on after the two clock changes together, and whether to take the steps out.
 */
final class BillingSoak {

    /** Enough for the JVMs to start. */
    private static final int DAYS_BEFORE_CHANGE = 5;

    private enum Fault {
        KILL,
        FREEZE,
        REFUSE_INVOICE,
        DROP_CONNECTIONS,
        EMPTY_REDIS,
        KILL_AND_EMPTY_REDIS,
        FREEZE_AND_EMPTY_REDIS
    }

    private final Map<Fault, Integer> injected = new EnumMap<>(Fault.class);
    private final Random random;
    private final FastClock clock;
    private final Books books;
    private final WatchedRedis redis;
    private final Fleet fleet;
    private final PrintWriter journal;

    private BillingSoak(
            Random random, FastClock clock, Books books, WatchedRedis redis, Fleet fleet, PrintWriter journal) {
        this.random = random;
        this.clock = clock;
        this.books = books;
        this.redis = redis;
        this.fleet = fleet;
        this.journal = journal;
    }

    public static void main(String[] args) throws Exception {
        System.out.printf("Seed %s, logs in %s%n", args[1], args[0]);
        Random random = new Random(Long.parseLong(args[1]));
        Duration length = Duration.ofSeconds(Long.parseLong(args[2])).dividedBy(Nights.CLOCK_CHANGES.size());
        List<String> violations = new ArrayList<>();
        try (SqlServer postgres = SqlServer.start(SqlServer.Kind.POSTGRESQL)) {
            for (LocalDate change : Nights.CLOCK_CHANGES) {
                System.out.printf("%nAcross %s%n", change);
                Path logs = Files.createDirectories(Path.of(args[0], change.toString()));
                // PostgreSQL is never killed here, so waiting for its disk would only make for fewer nights.
                String database = postgres.newDatabase() + "&options=-c%20synchronous_commit=off";
                violations.addAll(across(change, length, random, database, logs, args[3]));
            }
        }
        violations.forEach(System.out::println);
        System.exit(violations.isEmpty() ? 0 : 1);
    }

    /** One leg of the soak, with a fleet and a Redis of its own. Returns the rules that were broken. */
    private static List<String> across(
            LocalDate change, Duration length, Random random, String database, Path logs, String withoutSteps)
            throws IOException, InterruptedException {
        Books books = new Books(new DriverManagerDataSource(database));
        FastClock clock = new FastClock(Instant.now(), change.minusDays(DAYS_BEFORE_CHANGE));
        try (PrintWriter journal = new PrintWriter(Files.newBufferedWriter(logs.resolve("journal.log"), UTF_8), true);
                WatchedRedis redis = new WatchedRedis(journal, clock)) {
            List<String> arguments = List.of(
                    "--spring.data.redis.url=" + redis.url(),
                    "--spring.datasource.url=" + database,
                    "--lock.jdbc.initialize-schema=always",
                    "--lock.ttl=1s",
                    "--invoicing.cron=" + Nights.CRON,
                    "--invoicing.zone=" + Nights.ZONE,
                    "--lock.jobs.invoicing.retry-delay=200ms",
                    // So that no night uses up its attempts or gets too old, which would be more excuses for leaving
                    // it.
                    "--lock.jobs.invoicing.reruns=100",
                    "--lock.jobs.invoicing.retries=100",
                    "--lock.jobs.invoicing.catch-up-within=3650d",
                    "--lock.steps.retention=3650d",
                    "--soak.origin=" + clock.origin(),
                    "--soak.first-day=" + clock.firstDay(),
                    "--soak.without-steps=" + withoutSteps);
            try (Fleet fleet = new Fleet(InvoicingApplication.class, arguments, logs)) {
                BillingSoak soak = new BillingSoak(random, clock, books, redis, fleet, journal);
                return soak.audit(soak.play(change, length));
            }
        }
    }

    /** Returns the nights that came due. */
    private List<LocalDate> play(LocalDate change, Duration length) throws InterruptedException {
        watch(DAY.multipliedBy(4), () -> redis.newestRun().isPresent());
        LocalDate first = redis.runs()
                .map(Run::night)
                .min(LocalDate::compareTo)
                .filter(change::isAfter)
                .orElseThrow(() -> new IllegalStateException("The job did not start before " + change));
        // Faults slow the job down. Any earlier, they would only delay the night that matters.
        watch(
                DAY.multipliedBy(2 * DAYS_BEFORE_CHANGE),
                () -> redis.runs().anyMatch(run -> !run.night().isBefore(change.minusDays(1))));
        Instant began = Instant.now();
        // Redis keeps its data until the job is past the clock change, so that nothing can excuse that night.
        BooleanSupplier isPast = () -> redis.runs().anyMatch(run -> run.night().isAfter(change));
        injectUntil(Duration.ofMinutes(1), isPast, EnumSet.range(Fault.KILL, Fault.DROP_CONNECTIONS));
        // Faults can come faster than a night is billed.
        watch(Duration.ofMinutes(1), isPast);
        if (!isPast.getAsBoolean()) {
            throw new IllegalStateException("A minute after the last fault, the job is still not past " + change);
        }
        injectUntil(length, () -> false, EnumSet.allOf(Fault.class));

        // The last night to be checked is the first after the faults. What is owed then gets a minute and more.
        Instant calm = Instant.now();
        LocalDate last = Nights.of(clock.instant()).plusDays(1);
        watch(
                length.plusMinutes(1),
                () -> redis.runs()
                        .anyMatch(run -> run.succeeded() && !run.night().isBefore(last)));
        fleet.close();
        System.out.printf(
                "From %s to %s. Faults for %d s, then %d s to settle: %s%n",
                first,
                last,
                Duration.between(began, calm).toSeconds(),
                Duration.between(calm, Instant.now()).toSeconds(),
                injected);
        return first.datesUntil(last.plusDays(1)).toList();
    }

    /** Checks what the fleet billed. Then runs the nights that Redis forgot, as the manual advises, and excuses none. */
    private List<String> audit(List<LocalDate> due) {
        Audit audit = new Audit(due, books.byNight(), redis.lives());
        System.out.println(audit.report());
        if (!audit.violations().isEmpty() || audit.forgotten().isEmpty()) {
            return audit.violations();
        }
        fleet.runByHand(audit.forgotten());
        System.out.println("Run by hand: " + audit.forgotten());
        return new Audit(due, books.byNight(), List.of()).violations();
    }

    private void injectUntil(Duration limit, BooleanSupplier condition, Set<Fault> kinds) throws InterruptedException {
        Instant end = Instant.now().plus(limit);
        // Its own, since it depends on timing how many faults come before the end.
        Random dice = new Random(random.nextLong());
        List<Fault> round = new ArrayList<>();
        while (!condition.getAsBoolean() && Instant.now().isBefore(end)) {
            if (round.isEmpty()) {
                // Every kind once, and the everyday ones twice.
                round.addAll(kinds);
                Collections.addAll(round, Fault.KILL, Fault.FREEZE, Fault.REFUSE_INVOICE);
                Collections.shuffle(round, dice);
            }
            watch(DAY, () -> holder().isPresent());
            watch(Duration.ofMillis(dice.nextInt(100, 2_000)), () -> false);
            inject(round.remove(0), dice);
        }
    }

    private void inject(Fault fault, Random dice) {
        // Drawn for every fault, so that the seed alone decides what comes later.
        Fleet.Member anyone = fleet.member(dice.nextInt(Fleet.SIZE));
        Duration freeze = Duration.ofMillis(dice.nextInt(1_500, 4_000));
        Fleet.Member victim = holder().orElse(anyone);
        journal.println(Instant.now() + " " + fault + (holder().isPresent() ? " during a run on " : " near ") + victim);
        switch (fault) {
            case KILL -> victim.killAndReplace();
            case FREEZE -> victim.freeze(freeze);
            case REFUSE_INVOICE -> books.refuseTheNextInvoice();
            case DROP_CONNECTIONS -> books.dropConnections();
            case EMPTY_REDIS -> redis.restartEmpty();
            case KILL_AND_EMPTY_REDIS -> {
                victim.killAndReplace();
                redis.restartEmpty();
            }
            case FREEZE_AND_EMPTY_REDIS -> {
                victim.freeze(freeze);
                redis.restartEmpty();
            }
        }
        injected.merge(fault, 1, Integer::sum);
    }

    /** The JVM that is billing now, if any. */
    private Optional<Fleet.Member> holder() {
        return redis.newestRun().filter(Run::isRunning).flatMap(run -> fleet.awake(run.instance()));
    }

    /** Lets time pass, until the condition holds or the limit is reached. */
    private void watch(Duration limit, BooleanSupplier condition) throws InterruptedException {
        Instant end = Instant.now().plus(limit);
        do {
            Thread.sleep(20);
            fleet.tend();
            redis.look();
        } while (!condition.getAsBoolean() && Instant.now().isBefore(end));
    }
}

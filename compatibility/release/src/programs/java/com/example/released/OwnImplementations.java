package com.example.released;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.singleinstance.CatchUp;
import dev.singleinstance.JobRunEvent;
import dev.singleinstance.Lease;
import dev.singleinstance.LockBusyException;
import dev.singleinstance.LockContext;
import dev.singleinstance.LockException;
import dev.singleinstance.LockLostException;
import dev.singleinstance.LockManager;
import dev.singleinstance.LockMode;
import dev.singleinstance.LockRequest;
import dev.singleinstance.LockStoreException;
import dev.singleinstance.LossReason;
import dev.singleinstance.SingleInstance;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;

/** Implements, builds and matches on the released types, as users' own code and test doubles do. */
@EnableAutoConfiguration
@Import({OwnImplementations.Locks.class, OwnImplementations.Context.class, OwnImplementations.Job.class})
public class OwnImplementations {

    record OwnLease(String name, long fencingToken, boolean isHeld) implements Lease {
        @Override
        public void ensureHeld() {
            if (!isHeld) {
                throw new LockLostException(name);
            }
        }

        @Override
        public void onLoss(Consumer<LossReason> action) {}

        @Override
        public void close() {}
    }

    static class Locks implements LockManager {
        @Override
        public Optional<Lease> tryAcquire(LockRequest request) {
            return Optional.of(new OwnLease(request.name(), 7, true));
        }

        @Override
        public Optional<Lease> tryAcquire(LockRequest request, Duration maxWait) {
            return Optional.empty();
        }
    }

    static class Context implements LockContext {
        @Override
        public Lease lease() {
            return new OwnLease("own", 7, false);
        }

        @Override
        public Optional<Instant> scheduledAt() {
            return Optional.of(Instant.EPOCH);
        }
    }

    static class Job {
        @SingleInstance
        public String run() {
            return "ran";
        }
    }

    public static void main(String[] args) {
        try (ConfigurableApplicationContext context = SpringApplication.run(OwnImplementations.class, args)) {
            assertThat(context.getBean(LockManager.class).tryAcquire(LockRequest.exclusive("a")))
                    .contains(new OwnLease("a", 7, true));
            assertThatThrownBy(context.getBean(LockContext.class).lease()::ensureHeld)
                    .isInstanceOf(LockLostException.class);
            assertThat(context.getBean(Job.class).run()).isEqualTo("ran");
        }
        buildValues();
        switchOverEveryConstant();
    }

    private static void buildValues() {
        Duration minute = Duration.ofMinutes(1);
        LockRequest request =
                LockRequest.shared("room").withRange(1, 2).withTtl(minute).withMaxHold(minute);
        assertThat(List.of(
                        request.name(), request.mode(), request.from(), request.to(), request.ttl(), request.maxHold()))
                .isEqualTo(List.of("room", LockMode.SHARED, 1L, 2L, Optional.of(minute), Optional.of(minute)));

        LockException failure = new LockStoreException("down", new LockBusyException("busy"));
        JobRunEvent event = new JobRunEvent(
                "job",
                JobRunEvent.Outcome.FAILED,
                "web-1",
                Optional.of(Instant.EPOCH),
                Optional.of(minute),
                Optional.of(failure));
        assertThat(List.of(event.job(), event.outcome(), event.instance()))
                .isEqualTo(List.of("job", JobRunEvent.Outcome.FAILED, "web-1"));
        assertThat(event.scheduledAt()).contains(Instant.EPOCH);
        assertThat(event.duration()).contains(minute);
        assertThat(event.failure()).contains(failure);
    }

    /** A switch without a default throws when it meets a constant that was added after it was compiled. */
    private static void switchOverEveryConstant() {
        assertThat(JobRunEvent.Outcome.values())
                .filteredOn(outcome -> switch (outcome) {
                    case SUCCEEDED, FAILED, LOST, ABANDONED -> true;
                    case SKIPPED_TAKEN, SKIPPED_BUSY, SKIPPED_PAUSED, SKIPPED_CLOCK, SKIPPED_SHUTDOWN, STORE_FAILURE ->
                        false;
                })
                .hasSize(4);
        assertThat(LossReason.values())
                .filteredOn(reason -> switch (reason) {
                    case EXPIRED, REVOKED -> true;
                    case MAX_HOLD, SHUTDOWN -> false;
                })
                .hasSize(2);
        assertThat(CatchUp.values())
                .filteredOn(catchUp -> switch (catchUp) {
                    case EVERY -> true;
                    case NEWEST -> false;
                })
                .hasSize(1);
        assertThat(LockMode.values())
                .filteredOn(mode -> switch (mode) {
                    case EXCLUSIVE -> true;
                    case SHARED -> false;
                })
                .hasSize(1);
    }
}

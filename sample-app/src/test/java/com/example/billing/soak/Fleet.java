package com.example.billing.soak;

import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import dev.singleinstance.testing.ChildProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Three instances of a recipe, each in a JVM of its own. */
final class Fleet implements AutoCloseable {

    static final int SIZE = 3;

    private final List<String> arguments;
    private final Path logs;
    private final Class<?> application;
    private final List<Member> members;

    Fleet(Class<?> application, List<String> arguments, Path logs) {
        this.application = application;
        this.arguments = arguments;
        this.logs = logs;
        this.members = Stream.of('a', 'b', 'c').map(Member::new).toList();
        members.forEach(Member::awaitUp);
    }

    Member member(int number) {
        return members.get(number);
    }

    /** Empty if the JVM of that name is frozen or has been killed. */
    Optional<Member> awake(String name) {
        return members.stream()
                .filter(member -> member.name.equals(name) && member.thawAt == null)
                .findAny();
    }

    /** Ends the freezes that are over, and fails if a JVM has exited by itself. */
    void tend() {
        for (Member member : members) {
            if (!member.process.isAlive()) {
                throw new IllegalStateException(member + " has exited:\n" + member.process.output());
            }
            if (member.thawAt != null && member.thawAt.isBefore(Instant.now())) {
                member.process.thaw();
                member.thawAt = null;
            }
        }
    }

    @Override
    public void close() {
        members.forEach(member -> member.process.kill());
    }

    /** Runs these nights with {@code runTick}, in one more JVM that schedules nothing. */
    void runByHand(List<LocalDate> nights) {
        String ticks =
                nights.stream().map(Nights::tickOf).map(Instant::toString).collect(joining(","));
        ChildProcess operator = start("by-hand", "--soak.by-hand=" + ticks);
        nights.forEach(night -> operator.awaitOutput(InvoicingApplication.RAN + Nights.tickOf(night)));
        operator.kill();
    }

    private ChildProcess start(String name, String... more) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Xmx512m",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                application.getName(),
                "--lock.instance-id=" + name));
        command.addAll(arguments);
        command.addAll(List.of(more));
        return ChildProcess.start(command, logs.resolve(name + ".log"));
    }

    /** One place in the fleet, taken by one JVM after another. */
    final class Member {

        private final char letter;
        private int launches;
        private String name;
        private ChildProcess process;
        private Instant thawAt;

        private Member(char letter) {
            this.letter = letter;
            launch();
        }

        void killAndReplace() {
            process.kill();
            launch();
        }

        void stopAndReplace() {
            process.terminate();
            await().atMost(Duration.ofMinutes(1)).until(() -> !process.isAlive());
            launch();
            awaitUp();
        }

        void awaitUp() {
            process.awaitOutput(InvoicingApplication.UP);
        }

        void freeze(Duration length) {
            process.freeze();
            thawAt = Instant.now().plus(length);
        }

        @Override
        public String toString() {
            return name;
        }

        private void launch() {
            name = "%c%02d".formatted(letter, ++launches);
            thawAt = null;
            process = start(name);
        }
    }
}

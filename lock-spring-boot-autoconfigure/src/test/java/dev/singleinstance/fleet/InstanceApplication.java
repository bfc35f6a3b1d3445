package dev.singleinstance.fleet;

import dev.singleinstance.LockContext;
import dev.singleinstance.testing.ChildJvm;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.Arrays;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.Banner;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.EnableScheduling;

/** What runs in each JVM of a {@link Fleet}. Its arguments are the class of jobs, then properties. */
@EnableScheduling
final class InstanceApplication {

    static final String UP = "The instance is up";

    public static void main(String[] args) throws ClassNotFoundException {
        new SpringApplicationBuilder(InstanceApplication.class, Class.forName(args[0]))
                .sources(ChildJvm.autoConfigurations())
                .bannerMode(Banner.Mode.OFF)
                .run(Arrays.copyOfRange(args, 1, args.length));
        System.out.println(UP);
    }

    @Bean
    Clock clock(@Value("${fleet.skew}") Duration skew) {
        return Clock.offset(Clock.systemUTC(), skew);
    }

    @Bean
    SkewedTimekeeper timekeeper(Clock clock) {
        return new SkewedTimekeeper(clock);
    }

    @Bean
    Journal journal(@Value("${lock.instance-id}") String name, @Value("${fleet.journal}") String file, LockContext lock)
            throws IOException {
        return new Journal(name, Path.of(file), lock);
    }

    @Bean
    JournalingScheduler taskScheduler(Journal journal, Clock clock) {
        return new JournalingScheduler(journal, clock, 4);
    }

    /** For jobs that are meant to hold each other up. */
    @Bean
    JournalingScheduler oneThread(Journal journal, Clock clock) {
        return new JournalingScheduler(journal, clock, 1);
    }
}

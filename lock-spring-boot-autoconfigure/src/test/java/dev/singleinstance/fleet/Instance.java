package dev.singleinstance.fleet;

import dev.singleinstance.testing.ChildProcess;
import java.time.Duration;

/** One JVM of a fleet, whose wall clock is {@code skew} ahead of the machine's. */
record Instance(String name, Duration skew, ChildProcess process) {

    /** Returns once the application has started, and with it its triggers. */
    void awaitUp() {
        process.awaitOutput(InstanceApplication.UP);
    }
}

package dev.singleinstance.benchmarks;

import dev.singleinstance.testing.RedisServer;
import dev.singleinstance.testing.ServerBuild;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What {@code scripts/benchmark} runs. Its arguments name the parts; without any, it runs all. */
public final class Benchmarks {

    interface Part {
        void run(RedisServer server) throws Exception;
    }

    private Benchmarks() {}

    public static void main(String[] args) throws Exception {
        Map<String, Part> parts = new LinkedHashMap<>();
        parts.put("throughput", Throughput::run);
        parts.put("contention", Contention::run);
        parts.put("jobs", ManyJobs::run);
        parts.put("scaling", Scaling::run);
        parts.put("behaviour", Behaviour::run);
        parts.put("stores", Stores::run);
        parts.put("leases", ManyLeases::run);
        parts.put("startup", Startup::run);
        List<String> chosen = args.length == 0 ? List.copyOf(parts.keySet()) : List.of(args);
        if (!parts.keySet().containsAll(chosen)) {
            throw new IllegalArgumentException("The parts are " + parts.keySet());
        }
        for (String name : chosen) {
            System.out.printf("%n== %s%n", name);
            try (RedisServer server = RedisServer.start(ServerBuild.REDIS_8_8)) {
                parts.get(name).run(server);
            }
        }
        // Some peers leave threads behind.
        System.exit(0);
    }
}

package com.example.upgrade;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A real server on loopback ports of its own. */
enum Store {
    REDIS {
        @Override
        List<String> start(Processes processes, Path data) throws IOException {
            String port = Integer.toString(Processes.freePort());
            processes.start(
                    "redis",
                    List.of(
                            Jar.given("redis.server"),
                            "--bind",
                            "127.0.0.1",
                            "--port",
                            port,
                            "--save",
                            "",
                            "--dir",
                            data.toString()));
            // An open port could be somebody else's; the log is this server's.
            Fleet.await("Redis to start")
                    .until(() -> processes.output("redis").contains("Ready to accept connections"));
            return List.of("spring.data.redis.url=redis://127.0.0.1:" + port);
        }
    },
    ETCD {
        @Override
        List<String> start(Processes processes, Path data) throws IOException {
            String binary = System.getProperty("etcd.server", "");
            assumeFalse(binary.isEmpty(), "There is no etcd");
            String address = "127.0.0.1:" + Processes.freePort();
            String peer = "http://127.0.0.1:" + Processes.freePort();
            processes.start(
                    "etcd",
                    List.of(
                            binary,
                            "--data-dir=" + data,
                            "--listen-client-urls=http://" + address,
                            "--advertise-client-urls=http://" + address,
                            "--listen-peer-urls=" + peer,
                            "--initial-advertise-peer-urls=" + peer,
                            "--initial-cluster=default=" + peer));
            Fleet.await("etcd to start").until(() -> processes.output("etcd").contains("serving "));
            return withoutRedis("lock.store=etcd", "lock.etcd.endpoints=http://" + address);
        }
    },
    /** The store is in the application's {@link Database}. */
    POSTGRESQL {
        @Override
        List<String> start(Processes processes, Path data) throws IOException {
            return withoutRedis("lock.store=jdbc");
        }
    };

    /** Returns, once the server is up, the properties that lead an application to it. */
    abstract List<String> start(Processes processes, Path data) throws IOException;

    /** Nothing should connect to Redis. If something does, it must not find the default port. */
    private static List<String> withoutRedis(String... store) throws IOException {
        List<String> properties = new ArrayList<>(List.of(store));
        properties.add("spring.data.redis.url=redis://127.0.0.1:" + Processes.freePort());
        properties.add("management.health.redis.enabled=false");
        return properties;
    }
}

package dev.singleinstance.faults;

import dev.singleinstance.testing.MongoServers;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * A MongoDB replica set of three as the harness's store. Its faults hit the primary. The driver learns the members' own
 * addresses, so the proxies stand idle and the faults of the network do nothing.
 */
final class MongoMembers implements Store {

    private final MongoServers servers = new MongoServers(3);
    private volatile int victim;

    MongoMembers() throws IOException {}

    @Override
    public List<Integer> ports() {
        return servers.ports();
    }

    @Override
    public List<String> properties(List<Integer> proxyPorts) {
        return List.of("lock.store=mongodb", "spring.mongodb.uri=" + servers.uri("soak"));
    }

    /** An election, and then the driver has to find its winner. */
    @Override
    public Duration aftermath() {
        return MongoServers.ELECTION_TIMEOUT.multipliedBy(4);
    }

    @Override
    public void freeze() {
        victim = servers.primary();
        servers.process(victim).freeze();
    }

    @Override
    public void thaw() {
        servers.process(victim).thaw();
    }

    @Override
    public void kill() {
        victim = servers.primary();
        servers.process(victim).kill();
    }

    @Override
    public void restart() {
        servers.launch(victim);
        servers.primary();
    }

    @Override
    public List<Key> leftoverKeys() {
        return servers.database("soak")
                .getCollection("single_instance_lock")
                .find()
                .map(lock -> new Key(lock.getString("name"), true))
                .into(new ArrayList<>());
    }

    @Override
    public void close() {
        servers.close();
    }
}

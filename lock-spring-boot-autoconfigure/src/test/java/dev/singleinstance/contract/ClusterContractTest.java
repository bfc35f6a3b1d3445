package dev.singleinstance.contract;

import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.Cores;
import dev.singleinstance.testing.RedisCluster;
import dev.singleinstance.testing.ServerBuild;
import java.util.function.Supplier;

class ClusterContractTest extends StoreContract {

    @Override
    Supplier<Core> startStore() {
        RedisCluster servers = untilTheEnd(RedisCluster.withReplicas(ServerBuild.DEFAULT));
        Cores cores = untilTheEnd(new Cores());
        return () -> cores.with(servers.properties());
    }
}

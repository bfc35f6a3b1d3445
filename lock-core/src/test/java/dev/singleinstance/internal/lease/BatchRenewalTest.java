package dev.singleinstance.internal.lease;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.Lease;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.memory.MemoryStore;
import dev.singleinstance.testing.Core;
import dev.singleinstance.testing.ManualTime;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Forty leases in two renewal groups, of which one fails, on a manual clock. */
class BatchRenewalTest {

    private static final String FAILING = "a";

    private final ManualTime time = new ManualTime();
    private final MemoryStore store = new MemoryStore(time);
    private final List<String> calls = new ArrayList<>();

    @SuppressWarnings("unchecked")
    private final LockStore grouping = (LockStore) Proxy.newProxyInstance(
            getClass().getClassLoader(), new Class<?>[] {LockStore.class}, (proxy, method, arguments) -> {
                calls.add(method.getName());
                return switch (method.getName()) {
                    case "renewalGroup" ->
                        OptionalInt.of(((Claim) arguments[0]).name().charAt(0));
                    case "renewTogether" -> renewTogether((List<Claim>) arguments[0]);
                    default -> method.invoke(store, arguments);
                };
            });

    private CompletableFuture<List<Boolean>> renewTogether(List<Claim> claims) {
        return claims.stream().anyMatch(claim -> claim.name().startsWith(FAILING))
                ? failedFuture(new IOException("connection reset"))
                : completedFuture(
                        claims.stream().map(claim -> store.renew(claim).join()).toList());
    }

    @Test
    void aFailingGroupCostsOnlyItsOwnLeasesAndNoCallPerLease() {
        Core core = Core.on(grouping, time, "test");
        List<Lease> leases = IntStream.range(0, 40)
                .mapToObj(i ->
                        core.tryLock((i % 2 == 0 ? FAILING : "b") + i, 3_000).orElseThrow())
                .toList();

        time.advance(6_000);

        assertThat(leases).allMatch(lease -> lease.isHeld() != lease.name().startsWith(FAILING));
        assertThat(calls).doesNotContain("renew");
    }
}

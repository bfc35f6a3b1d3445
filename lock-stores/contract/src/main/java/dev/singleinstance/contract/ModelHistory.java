package dev.singleinstance.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.LockMode;
import dev.singleinstance.LockRequest;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.QueueResult;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** A seeded history of all modes, played on a store and on the plainest statement of the rule, which must agree. */
final class ModelHistory {

    private static final long[] CENTRES = {Long.MIN_VALUE + 12, -1, 192, 999, 1L << 53, Long.MAX_VALUE - 12};

    private final TwoInstances fleet;
    private final int seed;
    private final Random random;
    private final String name;

    /** In order of arrival. A claim holds exactly when it conflicts with none before it. */
    private final List<Claim> claims = new ArrayList<>();

    ModelHistory(TwoInstances fleet, int seed) {
        this.fleet = fleet;
        this.seed = seed;
        this.random = new Random(seed);
        this.name = fleet.freshName();
    }

    void play(int steps) {
        for (int step = 0; step < steps; step++) {
            if (random.nextInt(12) < claims.size()) {
                release(claims.get(random.nextBoolean() ? 0 : random.nextInt(claims.size())));
            } else {
                arrive(step);
            }
            if (!claims.isEmpty()) {
                Claim any = claims.get(random.nextInt(claims.size()));
                assertThat(fleet.queue(instanceOf(any), any) == QueueResult.GRANTED)
                        .as("seed %d, step %d", seed, step)
                        .isEqualTo(holds(any));
            }
        }
        List.copyOf(claims).forEach(this::release);
        assertThat(fleet.isFree(LockRequest.exclusive(name)))
                .as("seed %d, at the end", seed)
                .isTrue();
    }

    private void arrive(int step) {
        // Every other history is mostly a plain queue, for which a store may have short cuts.
        boolean plain = seed % 2 == 1 && random.nextInt(5) > 0;
        LockRequest request = !plain && random.nextBoolean() ? LockRequest.shared(name) : LockRequest.exclusive(name);
        if (!plain && random.nextInt(6) > 0) {
            int centre = random.nextInt(CENTRES.length);
            long one = CENTRES[centre] + random.nextInt(-12, 13);
            long other =
                    CENTRES[random.nextInt(5) == 0 ? random.nextInt(CENTRES.length) : centre] + random.nextInt(-12, 13);
            request = request.withRange(Math.min(one, other), Math.max(one, other));
        }
        Claim claim = fleet.claim(request, 60_000);
        claims.add(claim);
        boolean waits = plain || random.nextBoolean();
        boolean granted = waits
                ? fleet.queue(instanceOf(claim), claim) == QueueResult.GRANTED
                : instanceOf(claim).store().acquire(claim).join();
        assertThat(granted).as("seed %d, step %d", seed, step).isEqualTo(holds(claim));
        if (!granted && !waits) {
            claims.remove(claim);
        }
    }

    private void release(Claim claim) {
        claims.remove(claim);
        instanceOf(claim).store().release(claim).join();
    }

    private Instance instanceOf(Claim claim) {
        return claim.request().from() % 2 == 0 ? fleet.first() : fleet.second();
    }

    private boolean holds(Claim claim) {
        LockRequest a = claim.request();
        return claims.subList(0, claims.indexOf(claim)).stream()
                .map(Claim::request)
                .allMatch(b -> a.to() < b.from()
                        || b.to() < a.from()
                        || (a.mode() == LockMode.SHARED && b.mode() == LockMode.SHARED));
    }
}

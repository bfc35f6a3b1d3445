package dev.singleinstance.internal.job.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Seeded fleets with crashes, deploys, freezes, lost messages, skewed clocks and pauses. {@code -Dseeds=} plays more. */
@Tag("slow")
class FleetModelTest {
    private static final int SEEDS = Integer.getInteger("seeds", 1000);

    @Test
    void everyFleetKeepsThePromises() {
        Map<Integer, String> broken = new TreeMap<>();
        int reruns = 0;
        int blockedTicks = 0;
        int handOvers = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            Promises promises = new SimulatedFleet(seed).play();
            reruns += promises.reruns;
            handOvers += promises.handOvers.size();
            blockedTicks += promises.ticksOwedBehindADeadHolder;
            if (!promises.broken.isEmpty()) {
                broken.put(seed, promises.broken.get(0));
            }
        }
        assertThat(broken)
                .as("the first broken promise of %d seeds", broken.size())
                .isEmpty();
        assertThat(handOvers).as("hand-overs").isGreaterThan(SEEDS / 50);
        assertThat(reruns).as("reruns").isGreaterThan(SEEDS / 10);
        assertThat(blockedTicks).as("ticks behind a dead holder").isGreaterThan(SEEDS / 50);
    }

    @Test
    void keysAndShardsKeepThemToo() {
        Map<Integer, String> broken = new TreeMap<>();
        List<MemberPromises.Body> repeated = new ArrayList<>();
        for (int seed = 0; seed < SEEDS / 8; seed++) {
            MemberPromises promises = new SimulatedMembers(seed).play();
            promises.begun.stream().filter(body -> body.attempt() > 1).forEach(repeated::add);
            if (!promises.broken.isEmpty()) {
                broken.put(seed, promises.broken.get(0));
            }
        }
        assertThat(broken)
                .as("the first broken promise of %d seeds", broken.size())
                .isEmpty();
        assertThat(repeated).filteredOn(body -> body.key() != null).hasSizeGreaterThan(SEEDS / 20);
        assertThat(repeated).filteredOn(body -> body.shards() > 1).hasSizeGreaterThan(SEEDS / 20);
    }
}

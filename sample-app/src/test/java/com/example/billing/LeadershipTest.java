package com.example.billing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(TwoInstances.Shared.class)
class LeadershipTest {

    @Test
    void oneLeadsUntilItRetiresAndItsSuccessorRecoversFromALoss(TwoInstances app) {
        List<Leadership> both = List.of(app.bean(0, Leadership.class), app.bean(1, Leadership.class));
        both.forEach(Leadership::campaign);
        assertThat(both).filteredOn(Leadership::isLeader).hasSize(1);
        Leadership leader = both.get(both.get(0).isLeader() ? 0 : 1);
        Leadership follower = both.get(both.get(0).isLeader() ? 1 : 0);

        leader.retire();
        await().until(follower::isLeader);
        assertThat(leader.isLeader()).isFalse();

        assertThat(app.forget("leader")).isOne();
        await().until(() -> app.isLocked("leader") && follower.isLeader());
        assertThat(leader.isLeader()).isFalse();
    }
}

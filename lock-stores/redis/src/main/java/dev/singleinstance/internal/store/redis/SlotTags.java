package dev.singleinstance.internal.store.redis;

import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/** A hash tag for each Cluster slot, so that one key can serve all the locks in a slot. Stored keys depend on this table. */
final class SlotTags {

    private static final int[] LOWEST_NUMBER_IN_SLOT = new int[ClusterSlotHashUtil.SLOT_COUNT];

    static {
        int unfilled = LOWEST_NUMBER_IN_SLOT.length;
        for (int number = 1; unfilled > 0; number++) {
            int slot = Transport.slotOf(Integer.toString(number));
            if (LOWEST_NUMBER_IN_SLOT[slot] == 0) {
                LOWEST_NUMBER_IN_SLOT[slot] = number;
                unfilled--;
            }
        }
    }

    private SlotTags() {}

    static String beside(String key) {
        return of(Transport.slotOf(key));
    }

    static String of(int slot) {
        return Integer.toString(LOWEST_NUMBER_IN_SLOT[slot]);
    }
}

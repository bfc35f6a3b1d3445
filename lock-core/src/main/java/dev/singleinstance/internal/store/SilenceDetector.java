package dev.singleinstance.internal.store;

import org.jspecify.annotations.Nullable;

/**
 * Tells a silent server, or connection, from a slow one. A slow one still answers other calls while one call times out.
 * A silent one answers nothing, as when it is frozen or a firewall drops its packets. Times are {@link System#nanoTime}.
 */
public final class SilenceDetector {

    private volatile long lastReplyAt = System.nanoTime();
    private volatile long silentSince = lastReplyAt - 1;
    private volatile @Nullable SilenceDetector whole;

    /** Makes each reply from now on count for a larger whole too: a connection's for its server, say. */
    public void reportRepliesTo(SilenceDetector whole) {
        this.whole = whole;
    }

    public void replied() {
        lastReplyAt = System.nanoTime();
        SilenceDetector larger = whole;
        if (larger != null) {
            larger.replied();
        }
    }

    public boolean hasRepliedSince(long nanoTime) {
        return lastReplyAt - nanoTime > 0;
    }

    /** Notes that a call has been given up, and says whether nothing at all was heard in the latter half of its wait. */
    public boolean gaveUpInSilence(long sentAt) {
        // An early reply proves nothing: it may have been on its way when the connection died.
        long halfway = sentAt + (System.nanoTime() - sentAt) / 2;
        if (hasRepliedSince(halfway)) {
            return false;
        }
        silentSince = halfway;
        return true;
    }

    /** True from a call that was given up in silence until the next reply. */
    public boolean isSilent() {
        return !hasRepliedSince(silentSince);
    }
}

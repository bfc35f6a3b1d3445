package dev.singleinstance;

/** Says which missed cron ticks run late. Only ticks within {@link SingleInstance#catchUpWithin()} are considered. */
public enum CatchUp {
    /** Only the newest missed tick runs. A tick that comes due during a run or a pause is skipped. */
    NEWEST,

    /**
     * Every missed tick runs, oldest first and one at a time. That includes ticks that came due during a run or a
     * pause. When you turn this on, the backlog begins after the last tick that started, or at the last resume or change
     * of schedule.
     */
    EVERY
}

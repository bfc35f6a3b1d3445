/** When a job's ticks are: its triggers, and the calendar of a cron. */
@NullMarked
package dev.singleinstance.internal.job.schedule;

import org.jspecify.annotations.NullMarked;

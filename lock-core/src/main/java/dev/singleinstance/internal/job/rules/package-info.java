/** What happens next to a job, a key or a shard. No I/O, clock or thread. Start at {@code Rules}. */
@NullMarked
package dev.singleinstance.internal.job.rules;

import org.jspecify.annotations.NullMarked;

/** What the fleet remembers of a job, a key or a shard, as immutable values and as stored text. */
@NullMarked
package dev.singleinstance.internal.job.record;

import org.jspecify.annotations.NullMarked;

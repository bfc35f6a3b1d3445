/** The {@code JobScheduler} bean: schedules of keys, pauses and runs by hand. */
@NullMarked
package dev.singleinstance.internal.handle;

import org.jspecify.annotations.NullMarked;

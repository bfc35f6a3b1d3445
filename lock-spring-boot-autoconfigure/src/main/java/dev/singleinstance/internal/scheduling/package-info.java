/** Learns from Spring which trigger fired, and for which instant. */
@NullMarked
package dev.singleinstance.internal.scheduling;

import org.jspecify.annotations.NullMarked;

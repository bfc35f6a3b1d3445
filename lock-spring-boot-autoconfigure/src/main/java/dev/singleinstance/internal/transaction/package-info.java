/** Rolls a transaction back when a lease that it depends on is lost. */
@NullMarked
package dev.singleinstance.internal.transaction;

import org.jspecify.annotations.NullMarked;

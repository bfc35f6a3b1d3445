/**
 * The atomic operations that a store must offer.
 */
@NullMarked
package dev.singleinstance.internal.store;

import org.jspecify.annotations.NullMarked;

/**
 * The atomic operations that a store must offer. The stores and the lease layer call one such operation an operation, which
 * has nothing to do with {@code JobSteps}.
 */
@NullMarked
package dev.singleinstance.internal.store;

import org.jspecify.annotations.NullMarked;

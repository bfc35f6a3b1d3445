/** The lock manager, leases and their renewal, and every deadline on a store call. No Spring. */
@NullMarked
package dev.singleinstance.internal.lease;

import org.jspecify.annotations.NullMarked;

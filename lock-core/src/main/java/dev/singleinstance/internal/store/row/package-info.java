/** Locks, records, the index of due keys and histories, built on the rows of a RowStore. */
@NullMarked
package dev.singleinstance.internal.store.row;

import org.jspecify.annotations.NullMarked;

/** Writes each job's history. */
@NullMarked
package dev.singleinstance.internal.history;

import org.jspecify.annotations.NullMarked;

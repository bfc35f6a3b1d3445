/** A store inside one application context. */
@NullMarked
package dev.singleinstance.internal.store.memory;

import org.jspecify.annotations.NullMarked;

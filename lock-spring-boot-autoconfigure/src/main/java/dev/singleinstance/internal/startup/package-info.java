/** Looks at beans as they are made, and stops start-up for a method that cannot be guarded. */
@NullMarked
package dev.singleinstance.internal.startup;

import org.jspecify.annotations.NullMarked;

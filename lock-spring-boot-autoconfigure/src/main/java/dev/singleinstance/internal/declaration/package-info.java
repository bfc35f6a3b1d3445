/** Reads the annotations and their overrides, and turns methods into jobs and locks. */
@NullMarked
package dev.singleinstance.internal.declaration;

import org.jspecify.annotations.NullMarked;

/** The public API: guarded jobs, and locks for application code. */
@NullMarked
package dev.singleinstance;

import org.jspecify.annotations.NullMarked;

/** Serves the dashboard's files on each web stack. */
@NullMarked
package dev.singleinstance.internal.dashboard;

import org.jspecify.annotations.NullMarked;

/** The aspects, the settings of annotated methods and their start-up checks. */
@NullMarked
package dev.singleinstance.internal.aspect;

import org.jspecify.annotations.NullMarked;

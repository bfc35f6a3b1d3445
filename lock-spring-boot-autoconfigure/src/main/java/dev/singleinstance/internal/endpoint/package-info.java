/** The Actuator endpoints for jobs and locks. */
@NullMarked
package dev.singleinstance.internal.endpoint;

import org.jspecify.annotations.NullMarked;

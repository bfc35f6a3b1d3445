/** The job record, the decision for a firing, and the run. No Spring. */
@NullMarked
package dev.singleinstance.internal.job;

import org.jspecify.annotations.NullMarked;

/** Runs an application's jobs in a test, under a clock that the test moves. Start at {@link dev.singleinstance.test.JobTester}. */
@NullMarked
package dev.singleinstance.test;

import org.jspecify.annotations.NullMarked;

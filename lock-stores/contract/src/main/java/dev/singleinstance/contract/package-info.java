/** The tests that every store must pass. */
@NullMarked
package dev.singleinstance.contract;

import org.jspecify.annotations.NullMarked;

/** Carries out what the rules decide. Start at {@code Turn}; other packages come in through {@code JobEngine}. */
@NullMarked
package dev.singleinstance.internal.job.run;

import org.jspecify.annotations.NullMarked;

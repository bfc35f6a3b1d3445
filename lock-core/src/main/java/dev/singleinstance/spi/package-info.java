/** What to implement, to keep locks and jobs in a store of your own. */
@NullMarked
package dev.singleinstance.spi;

import org.jspecify.annotations.NullMarked;

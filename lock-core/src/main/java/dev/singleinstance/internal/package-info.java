/** What every layer shares. Nothing in or under this package is promised to users. */
@NullMarked
package dev.singleinstance.internal;

import org.jspecify.annotations.NullMarked;

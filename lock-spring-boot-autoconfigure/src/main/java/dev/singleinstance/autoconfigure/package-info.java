/** Properties, auto-configurations and the failure analyzer. */
@NullMarked
package dev.singleinstance.autoconfigure;

import org.jspecify.annotations.NullMarked;

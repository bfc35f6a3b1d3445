/** The store on Redis and servers that speak its protocol. */
@NullMarked
package dev.singleinstance.internal.store.redis;

import org.jspecify.annotations.NullMarked;

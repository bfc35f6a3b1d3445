/** The store on etcd. */
@NullMarked
package dev.singleinstance.internal.store.etcd;

import org.jspecify.annotations.NullMarked;

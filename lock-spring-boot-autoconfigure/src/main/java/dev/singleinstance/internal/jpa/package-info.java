/** Brings the entities that Hibernate loaded before a lock was granted up to date. */
@NullMarked
package dev.singleinstance.internal.jpa;

import org.jspecify.annotations.NullMarked;

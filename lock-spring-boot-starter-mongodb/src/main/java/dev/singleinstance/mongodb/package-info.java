/** Locks and jobs on MongoDB. */
@NullMarked
package dev.singleinstance.mongodb;

import org.jspecify.annotations.NullMarked;

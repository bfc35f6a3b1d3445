/** What the SQL store and the steps both need to know about a database. */
@NullMarked
package dev.singleinstance.internal.sql;

import org.jspecify.annotations.NullMarked;

/** The store on a SQL database, through plain JDBC. */
@NullMarked
package dev.singleinstance.internal.store.jdbc;

import org.jspecify.annotations.NullMarked;

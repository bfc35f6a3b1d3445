package dev.singleinstance;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a {@link SingleInstance} method a keyed job: one that runs for many keys, such as tenants, each on a schedule that
 * {@link JobScheduler#schedule} stores. It goes on the method's only parameter. That is a {@code String}, or a
 * type that Spring converts to and from one, such as {@code long}, {@code UUID} or an enum.
 *
 * <pre>{@code
 * @SingleInstance(name = "tenant-report", retries = 3)
 * void report(@JobKey String tenant) { ... }
 * }</pre>
 *
 * <p>Each key has its own lock and record. A direct call locks the key that it passes.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.PARAMETER)
public @interface JobKey {}

package dev.singleinstance.internal.store;

import java.util.Set;

/** The names of held locks, or of job records. They are incomplete if there were too many, or too many other keys to look through. */
public record LockNames(Set<String> names, boolean complete) {}

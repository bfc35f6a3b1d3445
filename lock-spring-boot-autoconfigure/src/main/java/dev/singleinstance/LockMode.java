package dev.singleinstance;

/** Whom a holder shuts out. */
public enum LockMode {

    /** Conflicts with every other holder. */
    EXCLUSIVE,

    /** Conflicts with exclusive holders only. */
    SHARED
}

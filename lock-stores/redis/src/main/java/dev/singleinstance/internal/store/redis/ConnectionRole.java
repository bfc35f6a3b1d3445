package dev.singleinstance.internal.store.redis;

/** What a connection to a node is for. Each is opened when it is first needed. */
enum ConnectionRole {
    COMMANDS,

    /** Operations that wait for replicas, since {@code WAIT} blocks all that follows it. */
    CONFIRMED_COMMANDS,

    MESSAGES
}

package dev.singleinstance.internal.job;

import dev.singleinstance.LockRequest;

/** A job's annotation after placeholders and overrides. The request's name is the job's. */
public record JobSettings(LockRequest request, boolean interruptOnLoss) {}

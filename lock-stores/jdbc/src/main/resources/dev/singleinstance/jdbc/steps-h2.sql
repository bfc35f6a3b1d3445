-- One row for each step that JobSteps.once has committed.
CREATE TABLE IF NOT EXISTS single_instance_step (
    tick_id    BINARY(32)      NOT NULL,
    step       VARBINARY(1536) NOT NULL,
    keep_until BIGINT          NOT NULL,
    PRIMARY KEY (tick_id, step)
);
CREATE INDEX IF NOT EXISTS single_instance_step_age ON single_instance_step (keep_until);

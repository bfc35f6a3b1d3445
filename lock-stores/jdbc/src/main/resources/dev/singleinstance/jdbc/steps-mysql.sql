-- One row for each step that JobSteps.once has committed. For MySQL and MariaDB.
CREATE TABLE IF NOT EXISTS single_instance_step (
    tick_id    BINARY(32)      NOT NULL,
    step       VARBINARY(1536) NOT NULL,
    keep_until BIGINT          NOT NULL,
    PRIMARY KEY (tick_id, step),
    INDEX single_instance_step_age (keep_until)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

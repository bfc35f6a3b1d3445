-- The tables of lock.store=jdbc, in format 1. Text is UTF-8 in binary columns, so that no collation folds two names into one.

-- One row for each lock that is held.
CREATE TABLE IF NOT EXISTS single_instance_lock (
    id         BINARY(32) NOT NULL PRIMARY KEY,
    version    BIGINT     NOT NULL,
    key_prefix VARBINARY  NOT NULL,
    name       VARBINARY  NOT NULL,
    ledger     VARBINARY  NOT NULL,
    expires    BIGINT     NOT NULL
);

-- One row for each job, key and shard, and one for the last fencing token.
CREATE TABLE IF NOT EXISTS single_instance_record (
    id        BINARY(32) NOT NULL PRIMARY KEY,
    version   BIGINT     NOT NULL,
    list_id   BINARY(32) NOT NULL,
    name      VARBINARY  NOT NULL,
    content   VARBINARY  NOT NULL,
    due       BIGINT,
    scheduled SMALLINT   NOT NULL,
    failing   SMALLINT   NOT NULL
);
CREATE INDEX IF NOT EXISTS single_instance_record_due ON single_instance_record (list_id, due);
CREATE INDEX IF NOT EXISTS single_instance_record_scheduled ON single_instance_record (list_id, scheduled, name);
CREATE INDEX IF NOT EXISTS single_instance_record_failing ON single_instance_record (list_id, failing, name);

-- One row for each entry of a history. That of a key or a shard goes when its record does.
CREATE TABLE IF NOT EXISTS single_instance_history (
    seq       BIGINT GENERATED ALWAYS AS IDENTITY,
    record_id BINARY(32) NOT NULL,
    part_id   BINARY(32) REFERENCES single_instance_record (id) ON DELETE CASCADE,
    entry     VARBINARY  NOT NULL,
    PRIMARY KEY (record_id, seq)
);

-- The tables of lock.store=jdbc, in format 1. Text is UTF-8 in binary columns, so that no collation folds two names into one.

-- One row for each lock that is held. No column that a renewal changes is indexed, and pages have room for the new version.
CREATE TABLE IF NOT EXISTS single_instance_lock (
    id         BYTEA  NOT NULL PRIMARY KEY,
    version    BIGINT NOT NULL,
    key_prefix BYTEA  NOT NULL,
    name       BYTEA  NOT NULL,
    ledger     BYTEA  NOT NULL,
    expires    BIGINT NOT NULL
) WITH (fillfactor = 50);

-- One row for each job, key and shard, and one for the last fencing token.
CREATE TABLE IF NOT EXISTS single_instance_record (
    id        BYTEA    NOT NULL PRIMARY KEY,
    version   BIGINT   NOT NULL,
    list_id   BYTEA    NOT NULL,
    name      BYTEA    NOT NULL,
    content   BYTEA    NOT NULL,
    due       BIGINT,
    scheduled SMALLINT NOT NULL,
    failing   SMALLINT NOT NULL
);
CREATE INDEX IF NOT EXISTS single_instance_record_due ON single_instance_record (list_id, due) WHERE due IS NOT NULL;
CREATE INDEX IF NOT EXISTS single_instance_record_scheduled ON single_instance_record (list_id, name) WHERE scheduled = 1;
CREATE INDEX IF NOT EXISTS single_instance_record_failing ON single_instance_record (list_id, name) WHERE failing = 1;

-- One row for each entry of a history. That of a key or a shard goes when its record does.
CREATE TABLE IF NOT EXISTS single_instance_history (
    seq       BIGINT GENERATED ALWAYS AS IDENTITY,
    record_id BYTEA NOT NULL,
    part_id   BYTEA REFERENCES single_instance_record (id) ON DELETE CASCADE,
    entry     BYTEA NOT NULL,
    PRIMARY KEY (record_id, seq)
);
CREATE INDEX IF NOT EXISTS single_instance_history_part ON single_instance_history (part_id) WHERE part_id IS NOT NULL;

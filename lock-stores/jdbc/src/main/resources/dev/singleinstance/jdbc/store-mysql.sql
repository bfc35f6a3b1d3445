-- The tables of lock.store=jdbc, in format 1, for MySQL and MariaDB.
-- Text is UTF-8 in binary columns, so that no collation folds two names into one.

-- One row for each lock that is held.
CREATE TABLE IF NOT EXISTS single_instance_lock (
    id         BINARY(32) NOT NULL PRIMARY KEY,
    version    BIGINT     NOT NULL,
    key_prefix BLOB       NOT NULL,
    name       BLOB       NOT NULL,
    ledger     LONGBLOB   NOT NULL,
    expires    BIGINT     NOT NULL
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- One row for each job, key and shard, and one for the last fencing token.
CREATE TABLE IF NOT EXISTS single_instance_record (
    id        BINARY(32)      NOT NULL PRIMARY KEY,
    version   BIGINT          NOT NULL,
    list_id   BINARY(32)      NOT NULL,
    name      VARBINARY(1536) NOT NULL,
    content   LONGBLOB        NOT NULL,
    due       BIGINT,
    scheduled SMALLINT        NOT NULL,
    failing   SMALLINT        NOT NULL,
    INDEX single_instance_record_due (list_id, due),
    INDEX single_instance_record_scheduled (list_id, scheduled, name),
    INDEX single_instance_record_failing (list_id, failing, name)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- One row for each entry of a history. That of a key or a shard goes when its record does.
CREATE TABLE IF NOT EXISTS single_instance_history (
    seq       BIGINT     NOT NULL AUTO_INCREMENT PRIMARY KEY,
    record_id BINARY(32) NOT NULL,
    part_id   BINARY(32),
    entry     BLOB       NOT NULL,
    INDEX single_instance_history_record (record_id, seq),
    FOREIGN KEY (part_id) REFERENCES single_instance_record (id) ON DELETE CASCADE
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

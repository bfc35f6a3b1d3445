-- The keys, or the shards, of one job. This file opens every script that uses them.
-- KEYS: the records (id -> text); the due times (id -> ms); the scheduled ids and the failing ids, both in byte order.
-- Invariant: a record and its entries in the three sorted sets change together.
local records, due, scheduled, failing = KEYS[1], KEYS[2], KEYS[3], KEYS[4]

local function unlist(id)
  redis.call('ZREM', due, id)
  redis.call('ZREM', scheduled, id)
  redis.call('ZREM', failing, id)
end


-- The keys, or the shards, of one job. This file opens every script that uses them.
-- KEYS: the records (id -> text); the due times (id -> ms); the scheduled, the failing and the running ids, in byte order.
-- Invariant: a record and its entries in the four sorted sets change together.
local records, due = KEYS[1], KEYS[2]

-- Takes the due time or '', and the flags: 1 if scheduled, plus 2 if failing, plus 4 if running. Returns those that changed.
local function list(id, at, flags)
  if at ~= '' then redis.call('ZADD', due, at, id) else redis.call('ZREM', due, id) end
  local changed = 0
  for place, flag in ipairs({1, 2, 4}) do
    local set = KEYS[2 + place]
    changed = changed + flag * (flags % (2 * flag) >= flag and redis.call('ZADD', set, '0', id) or redis.call('ZREM', set, id))
  end
  return changed
end

local function unlist(id) list(id, '', 0) end


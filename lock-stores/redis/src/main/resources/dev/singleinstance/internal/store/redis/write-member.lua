-- Replaces a record and its listing. Follows members.lua.
-- ARGV: the id; the new record; the due time or ''; 1 if scheduled plus 2 if failing; the expected record, if there is one.
-- Invariant: any other record is left alone, and the answer is 0. Otherwise it is 4, plus the flags that changed.
local id, at, flags = ARGV[1], ARGV[3], ARGV[4]
if redis.call('HGET', records, id) ~= (ARGV[5] or false) then return 0 end

local function list(set, score)
  if score then return redis.call('ZADD', set, score, id) end
  return redis.call('ZREM', set, id)
end

-- The record last: if an ACL stops the script half-way, no record is left that would never come due.
list(due, at ~= '' and at)
local changed = list(scheduled, (flags == '1' or flags == '3') and '0')
  + 2 * list(failing, (flags == '2' or flags == '3') and '0')
redis.call('HSET', records, id, ARGV[2])
return 4 + changed

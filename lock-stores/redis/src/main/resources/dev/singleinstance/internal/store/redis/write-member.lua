-- Replaces a record and its listing. Follows members.lua.
-- ARGV: the id; the new record; the due time or ''; the flags; the expected record, if there is one.
-- Invariant: any other record is left alone, and the answer is 0. Otherwise it is 8, plus the flags that changed.
local id = ARGV[1]
if redis.call('HGET', records, id) ~= (ARGV[5] or false) then return 0 end

-- The record last: if an ACL stops the script half-way, no record is left that would never come due.
local changed = list(id, ARGV[3], tonumber(ARGV[4]))
redis.call('HSET', records, id, ARGV[2])
return 8 + changed

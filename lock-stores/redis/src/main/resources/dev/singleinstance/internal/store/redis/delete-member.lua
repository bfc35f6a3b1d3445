-- Deletes a record, its listing and its history. Follows members.lua.
-- KEYS from 6: the history. ARGV: the id, the expected record.
-- Invariant: any other record is left alone.
local id = ARGV[1]
if redis.call('HGET', records, id) ~= ARGV[2] then return 0 end
redis.call('DEL', KEYS[6])
redis.call('HDEL', records, id)
unlist(id)
return 1

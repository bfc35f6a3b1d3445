-- Adds an entry to the history of a key or a shard.
-- KEYS: the records of members.lua, the history. ARGV: the id, the entry, the first and last index of the entries to keep.
-- Invariant: a member without a record gets no history. Room is made first, as for a job's history.
if redis.call('HGET', KEYS[1], ARGV[1]) then
  redis.call('LTRIM', KEYS[2], ARGV[3], ARGV[4])
  redis.call('LPUSH', KEYS[2], ARGV[2])
end
return 1

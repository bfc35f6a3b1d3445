-- Starts and ends runs of one job's keys. Follows members.lua.
-- KEYS from 6: for each move, its lock and its history. ARGV, for each move: the id; the token; the ttl in ms, or '' to
-- release; the expected record; the new record, or '' to delete it; the due time or ''; the flags.
-- Invariant: a move changes its bare lock and its record, or neither. The answer has a digit for each, 1 if it did.
local function move(lock, history, id, token, ttl, expected, text, at, flags)
  if redis.call('HGET', records, id) ~= expected then return '0' end
  if ttl ~= '' then
    if not redis.call('SET', lock, token, 'NX', 'PX', ttl) then return '0' end
  elseif redis.call('GET', lock) ~= token then
    return '0'
  end
  if text == '' then
    redis.call('DEL', history)
    redis.call('HDEL', records, id)
    unlist(id)
  else
    list(id, at, tonumber(flags))
    redis.call('HSET', records, id, text)
  end
  -- The release last: if an ACL stops the script half-way, no run is left without both its lock and its outcome.
  if ttl == '' then redis.call('DEL', lock) end
  return '1'
end

local answers = {}
for i = 0, #ARGV / 7 - 1 do
  answers[i + 1] = move(KEYS[6 + 2 * i], KEYS[7 + 2 * i], unpack(ARGV, 7 * i + 1, 7 * i + 7))
end
return table.concat(answers)

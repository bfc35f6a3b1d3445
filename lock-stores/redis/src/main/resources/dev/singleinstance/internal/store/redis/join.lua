-- A short cut for take.lua, with its arguments: a new exclusive claim on the whole name goes to the end of a queue.
-- Follows layout.lua, and falls through in every other case.
-- Invariant: grants nothing. The marker goes with the last entry, so while it stands some entry is in this claim's way.
local kind, from, to, _, patience, address, max_waiters = unpack(ARGV, 3)
if value == MARKER and kind == 'X' and from == LOWEST and to == HIGHEST and patience ~= '0' then
  local known, waiters, arrivals = unpack(redis.call('HMGET', entries, token, 'waiters', 'arrivals'))
  if not known and waiters and tonumber(waiters) < tonumber(max_waiters) then
    local seconds, micros = unpack(redis.call('TIME'))
    local expiry = string.format('%d', seconds * 1000 + micros / 1000 + patience)
    local entry = format_entry(SOLE_WAITER, arrivals + 1, address, token)
    local outlasted = redis.call('ZRANGEBYSCORE', expiries, expiry, '+inf', 'LIMIT', '0', '1')[1]
    redis.call('HSET', entries, token, entry, 'waiters', waiters + 1, 'arrivals', arrivals + 1)
    redis.call('ZADD', index, '0', entry)
    redis.call('ZADD', expiries, expiry, token)
    if not outlasted then
      for _, key in ipairs(KEYS) do redis.call('PEXPIREAT', key, expiry) end
    end
    return 0
  end
end


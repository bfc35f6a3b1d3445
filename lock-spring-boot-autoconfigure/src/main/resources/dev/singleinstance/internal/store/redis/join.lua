-- A short cut for take.lua, at a third of its cost: a new exclusive claim on the whole name goes to the end of a queue.
-- Follows layout.lua, and falls through in every other case.
-- Invariant: grants nothing. The marker goes with the last entry, so while it stands some entry is in this claim's way.
if value == MARKER and ARGV[3] == 'X' and ARGV[4] == LOWEST and ARGV[5] == HIGHEST and ARGV[7] ~= '0' then
  local known, waiters, arrivals = unpack(redis.call('HMGET', entries, token, 'waiters', 'arrivals'))
  if not known and waiters and tonumber(waiters) < tonumber(ARGV[9]) then
    local time = redis.call('TIME')
    local expiry = string.format('%d', time[1] * 1000 + time[2] / 1000 + ARGV[7])
    local entry = 'x' .. WHOLE .. string.format('%016d', arrivals + 1) .. ARGV[8] .. token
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


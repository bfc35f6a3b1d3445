-- A short cut for leave.lua: the lock goes from one exclusive claim on the whole name to the next.
-- Follows layout.lua, and falls through in every other case.
-- Invariant: the next is the very next arrival, so nobody is earlier. If it has expired, the first check by a waiter
-- behind it removes it. The keys' expiry is not the leaving holder's, and so stays right.
if value == MARKER then
  local holder, next_up = unpack(redis.call('ZRANGE', index, '0', '1'))
  if next_up and holder:sub(1, #SOLE_HOLDER) == SOLE_HOLDER and next_up:sub(1, #SOLE_WAITER) == SOLE_WAITER then
    local holder_arrival, _, _, holder_token = split_entry(holder, SOLE_HOLDER)
    local next_arrival, channel, waiter, next_token = split_entry(next_up, SOLE_WAITER)
    if holder_token == token and next_arrival - holder_arrival == 1
      and redis.call('ZRANGE', expiries, '-1', '-1')[1] ~= token then
      local granted = SOLE_HOLDER .. next_arrival .. channel .. waiter .. next_token
      -- A removal first, which lets a script write at maxmemory; an addition before the index could empty and lose its ttl.
      redis.call('HDEL', entries, token)
      redis.call('ZADD', index, '0', granted)
      redis.call('ZREM', index, holder, next_up)
      redis.call('ZREM', expiries, token)
      redis.call('HSET', entries, next_token, granted)
      redis.call('HINCRBY', entries, 'waiters', '-1')
      announce_grant(channel, waiter)
      return 1
    end
  end
end


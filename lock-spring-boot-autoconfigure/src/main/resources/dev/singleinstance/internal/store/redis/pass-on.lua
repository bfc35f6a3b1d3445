-- A short cut for leave.lua, at a third of its cost: the lock goes from one exclusive claim on the whole name to the next.
-- Follows layout.lua, and falls through in every other case.
-- Invariant: the next is the very next arrival, so nobody is earlier. If it has expired, the first check by a waiter
-- behind it removes it. The keys' expiry is not the leaving holder's, and so stays right.
if value == MARKER then
  local holder, waiter = unpack(redis.call('ZRANGE', index, '0', '1'))
  local rest = 2 + #WHOLE
  if waiter and holder:sub(1, rest - 1) == 'X' .. WHOLE and holder:sub(rest + 48) == token
    and waiter:sub(1, rest - 1) == 'x' .. WHOLE and waiter:sub(rest, rest + 15) - holder:sub(rest, rest + 15) == 1
    and redis.call('ZRANGE', expiries, '-1', '-1')[1] ~= token then
    local granted = 'X' .. waiter:sub(2)
    -- A removal first, which lets a script write at maxmemory; an addition before the index could empty and lose its ttl.
    redis.call('HDEL', entries, token)
    redis.call('ZADD', index, '0', granted)
    redis.call('ZREM', index, holder, waiter)
    redis.call('ZREM', expiries, token)
    redis.call('HSET', entries, waiter:sub(rest + 48), granted)
    redis.call('HINCRBY', entries, 'waiters', '-1')
    redis.pcall('PUBLISH', channels .. waiter:sub(rest + 16, rest + 31), waiter:sub(rest + 32, rest + 47))
    return 1
  end
end


-- Grants a claim, or queues it, or keeps its place in the queue. Repeating it is harmless. Follows ledger.lua.
-- ARGV from 3: X or S; from; to; the ttl in ms; how long its place lasts in ms, or 0 not to wait; its address;
--   the most waiters allowed.
local kind, from, to, ttl, patience, address, max_waiters = unpack(ARGV, 3)
local GRANTED, NOT_GRANTED, QUEUE_FULL = 1, 0, -1
local NEVER_WAITED, NO_ADDRESS = 0, string.rep('0', 32)

-- Lists a plain holder of ours, whose bare release then misses and falls to leave.lua, which hands the lock on.
local function adopt_holder()
  local left = plain and value:find('^si1:') and redis.call('PTTL', lock) or 0
  if left > 0 then
    list(value, format_entry(SOLE_HOLDER, NEVER_WAITED, NO_ADDRESS, value))
    keep(value, left)
    -- An operator may have been shown this digest already. Servers before 8.4 have none.
    local digest = redis.pcall('DIGEST', lock)
    if type(digest) == 'string' then redis.call('HSET', entries, 'adopted', digest .. value) end
    plain = false
  end
end

if value == token then return redis.call('PEXPIRE', lock, ttl) end
open()

local entry = entry_of(token)
local holds = entry and is_holder(entry)
if not entry and not blocked(kind == 'S', from, to) then
  list(token, format_entry(group_of(kind, from, to), NEVER_WAITED, NO_ADDRESS, token))
  holds = true
end
if holds then
  keep(token, ttl)
  return close(GRANTED)
end
if patience == '0' then return close(NOT_GRANTED) end

if not entry then
  if tonumber(redis.call('HGET', entries, 'waiters') or 0) >= tonumber(max_waiters) then return close(QUEUE_FULL) end
  redis.call('HINCRBY', entries, 'waiters', 1)
  local arrival = redis.call('HINCRBY', entries, 'arrivals', 1)
  list(token, format_entry(group_of(kind:lower(), from, to), arrival, address, token))
end
keep(token, patience)
adopt_holder()
return close(NOT_GRANTED)

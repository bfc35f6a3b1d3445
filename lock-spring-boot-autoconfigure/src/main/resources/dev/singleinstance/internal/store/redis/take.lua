-- Grants a claim, or queues it, or keeps its place in the queue. Repeating it is harmless. Follows ledger.lua.
-- ARGV from 3: X or S; from; to; the ttl in ms; how long its place lasts in ms, or 0 not to wait; its address;
--   the most waiters allowed.
-- Returns 1 for granted, 0 for busy or waiting, -1 for a full queue.
local kind, from, to, ttl, patience, address = ARGV[3], ARGV[4], ARGV[5], ARGV[6], tonumber(ARGV[7]), ARGV[8]
local NOBODY = string.rep('0', 48)

local function entry_for(kind, from, to, rest)
  local digits = 0
  while digits < 20 and from:byte(digits + 1) == to:byte(digits + 1) do digits = digits + 1 end
  return kind .. from:sub(1, digits) .. '/' .. to .. from .. rest
end

-- Lists a plain holder of ours, whose bare release then misses and falls to leave.lua, which hands the lock on.
local function adopt_holder()
  local left = plain and value:sub(1, 4) == MARKER:sub(1, 4) and redis.call('PTTL', lock) or 0
  if left > 0 then
    list(value, entry_for('X', LOWEST, HIGHEST, NOBODY .. value))
    keep(value, left)
    -- An operator may have been shown this digest already. Servers before 8.4 have none.
    local digest = redis.pcall('DIGEST', lock)
    if type(digest) == 'string' then redis.call('HSET', entries, 'adopted', digest .. value) end
    plain = false
  end
end

if value == token then return redis.call('PEXPIRE', lock, ttl) end
open()

local entry = redis.call('HGET', entries, token)
if not entry and not blocked(kind == 'S', from, to) then
  entry = entry_for(kind, from, to, NOBODY .. token)
  list(token, entry)
end
if entry and is_holder(entry) then
  keep(token, ttl)
  return close(1)
end
if patience == 0 then return close(0) end

if not entry then
  if tonumber(redis.call('HGET', entries, 'waiters') or 0) >= tonumber(ARGV[9]) then return close(-1) end
  redis.call('HINCRBY', entries, 'waiters', 1)
  local arrival = string.format('%016d', redis.call('HINCRBY', entries, 'arrivals', 1))
  list(token, entry_for(kind:lower(), from, to, arrival .. address .. token))
end
keep(token, patience)
adopt_holder()
return close(0)

-- Mints a fencing token for a holder.
-- KEYS: the lock; the expiries and the entries of layout.lua; the counter. ARGV: the holder's token; a number
--   to stay above; how long the counter is kept in ms, or 0 for ever.
-- Invariant: tokens rise, and none goes to a claim that does not hold the lock now. The clock carries them over the
-- loss of the counter, and the counter over a clock that steps back. Returns 0 if the claim is no holder.
local lock, expiries, entries, counter = unpack(KEYS)
local token, floor, kept = unpack(ARGV)
local seconds, micros = unpack(redis.call('TIME'))
local now_micros = seconds * 1000000 + micros
local value = redis.call('GET', lock)

if value ~= token then
  local entry = value == 'si1:listed' and redis.call('HGET', entries, token)
  local is_holder = entry and entry:find('^[XS]')
  local expiry = is_holder and redis.call('ZSCORE', expiries, token)
  if not expiry or tonumber(expiry) <= now_micros / 1000 then return 0 end
end

local fence = math.max(now_micros, floor + 1, (redis.call('GET', counter) or 0) + 1)
redis.call('SET', counter, string.format('%.0f', fence))
if kept ~= '0' then redis.call('PEXPIRE', counter, kept) end
return fence

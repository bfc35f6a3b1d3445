-- Mints a fencing token for a holder.
-- KEYS: the lock; the expiries and the entries of layout.lua; the counter. ARGV: the holder's token.
-- Invariant: tokens rise, and none goes to a claim that does not hold the lock now. The clock carries them over the
-- loss of the counter, and the counter over a clock that steps back. Returns 0 if the claim is no holder.
local time = redis.call('TIME')
local micros = time[1] * 1000000 + time[2]
local value = redis.call('GET', KEYS[1])

if value ~= ARGV[1] then
  local entry = value == 'si1:listed' and redis.call('HGET', KEYS[3], ARGV[1])
  local expiry = entry and entry:byte(1) < 97 and redis.call('ZSCORE', KEYS[2], ARGV[1])
  if not expiry or tonumber(expiry) <= micros / 1000 then return 0 end
end

local fence = math.max(micros, (redis.call('GET', KEYS[4]) or 0) + 1)
redis.call('SET', KEYS[4], string.format('%.0f', fence))
return fence

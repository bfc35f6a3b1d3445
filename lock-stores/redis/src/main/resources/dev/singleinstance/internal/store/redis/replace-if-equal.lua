-- SET IFEQ, for a server that lacks it.
-- KEYS: the key. ARGV: the expected value, the new value.
-- Invariant: a key with any other value is left alone.
local key, expected, replacement = KEYS[1], ARGV[1], ARGV[2]
if redis.call('GET', key) == expected then
  return redis.call('SET', key, replacement)
end
return 0

-- DELEX IFEQ, for a server that lacks it.
-- KEYS: the key. ARGV: the expected value.
-- Invariant: a key with any other value is left alone.
local key, expected = KEYS[1], ARGV[1]
if redis.call('GET', key) == expected then
  return redis.call('DEL', key)
end
return 0

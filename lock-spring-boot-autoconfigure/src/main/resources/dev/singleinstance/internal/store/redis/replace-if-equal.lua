-- SET IFEQ, for a server that lacks it.
-- KEYS: the key. ARGV: the expected value, the new value.
-- Invariant: a key with any other value is left alone.
if redis.call('GET', KEYS[1]) == ARGV[1] then
  return redis.call('SET', KEYS[1], ARGV[2])
end
return 0

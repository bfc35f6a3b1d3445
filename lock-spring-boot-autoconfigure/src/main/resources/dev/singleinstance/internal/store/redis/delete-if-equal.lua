-- DELEX IFEQ, for a server that lacks it.
-- KEYS: the key. ARGV: the expected value.
-- Invariant: a key with any other value is left alone.
if redis.call('GET', KEYS[1]) == ARGV[1] then
  return redis.call('DEL', KEYS[1])
end
return 0

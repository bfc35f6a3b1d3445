-- Renews a lock.
-- KEYS: the lock. ARGV: the owner's token, the ttl in ms.
-- Invariant: never creates the key, and never extends another owner's.
local lock, token, ttl = KEYS[1], ARGV[1], ARGV[2]
if redis.call('GET', lock) == token then
  return redis.call('PEXPIRE', lock, ttl)
end
return 0

-- Renews a lock.
-- KEYS: the lock. ARGV: the owner's token, the ttl in ms.
-- Invariant: never creates the key, and never extends another owner's.
if redis.call('GET', KEYS[1]) == ARGV[1] then
  return redis.call('PEXPIRE', KEYS[1], ARGV[2])
end
return 0

-- Renews many locks in one call.
-- KEYS: the locks. ARGV: the ttl in ms, then each lock's token.
-- Invariant: never creates a key, and never extends another owner's. Returns a 1 or a 0 for each lock, as one string.
local renewed = {}
for i, key in ipairs(KEYS) do
  renewed[i] = redis.pcall('GET', key) == ARGV[i + 1] and redis.call('PEXPIRE', key, ARGV[1]) or 0
end
return table.concat(renewed)

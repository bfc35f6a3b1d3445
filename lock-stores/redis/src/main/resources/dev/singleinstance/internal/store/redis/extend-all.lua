-- Renews many locks in one call.
-- KEYS: the locks. ARGV: the ttl in ms, then each lock's token.
-- Invariant: never creates a key, and never extends another owner's. Returns a 1 or a 0 for each lock, as one string.
local ttl = ARGV[1]
local renewed = {}
for i, key in ipairs(KEYS) do
  local token = ARGV[i + 1]
  renewed[i] = redis.pcall('GET', key) == token and redis.call('PEXPIRE', key, ttl) or 0
end
return table.concat(renewed)

-- Runs one command, for a client that cannot send it bare to the primary.
-- KEYS: the command's key, by which the client routes it. ARGV: the whole command.
-- Invariant: a client may send this again after a lost reply, so a lock's SET NX accepts its own token.
local name, key, token, condition, unit, ttl = unpack(ARGV)
local reply = redis.pcall(unpack(ARGV))
if not reply and name == 'SET' and condition == 'NX' and unit == 'PX' and redis.pcall('GET', key) == token then
  return redis.pcall('SET', key, token, 'PX', ttl)
end
return reply

-- Renews a listed holder, and only that one. Follows ledger.lua.
-- ARGV from 3: the ttl in ms.
-- Invariant: never lists a claim that has expired.
if value == token then return redis.call('PEXPIRE', lock, ARGV[3]) end
allow_writes_when_full()
open()

local entry = redis.call('HGET', entries, token)
if not (entry and is_holder(entry)) then return close(0) end
keep(token, ARGV[3])
return close(1)

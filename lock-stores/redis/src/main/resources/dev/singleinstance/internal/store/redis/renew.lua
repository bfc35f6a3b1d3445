-- Renews a listed holder, and only that one. Follows ledger.lua.
-- ARGV from 3: the ttl in ms.
-- Invariant: never lists a claim that has expired.
local ttl = unpack(ARGV, 3)
if value == token then return redis.call('PEXPIRE', lock, ttl) end
allow_writes_when_full()
open()

local entry = entry_of(token)
if not (entry and is_holder(entry)) then return close(0) end
keep(token, ttl)
return close(1)

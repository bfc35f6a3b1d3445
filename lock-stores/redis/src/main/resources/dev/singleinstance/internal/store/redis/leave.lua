-- Removes a holder or a waiter, and hands the lock to those whose turn it then is. Follows ledger.lua.
-- Invariant: a grant that raced with its waiter's time-out is passed on in the same operation.
allow_writes_when_full()
if value == token then
  redis.call('DEL', lock)
  value, plain = false, false
end
open()

local entry = entry_of(token)
if entry then
  drop(entry)
  if not plain then promote(entry.from, entry.to) end
end
return close(1)

-- Removes the listed holder that has a digest, and lets waiters move up. Follows ledger.lua.
-- ARGV from 3: the digest.
-- Invariant: removes no other grant.
local digest = unpack(ARGV, 3)
allow_writes_when_full()
open()

for _, holder in ipairs(holders()) do
  if digest_of(holder.owner) == digest then
    drop(holder)
    promote(holder.from, holder.to)
    return close(1)
  end
end
return close(0)

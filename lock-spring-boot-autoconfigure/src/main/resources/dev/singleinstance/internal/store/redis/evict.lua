-- Removes the listed holder that has a digest, and lets waiters move up. Follows ledger.lua.
-- ARGV from 3: the digest.
-- Invariant: removes no other grant.
allow_writes_when_full()
open()

for _, entry in ipairs(redis.call('ZRANGEBYLEX', index, '-', '(a')) do
  local from, to, rest = parse(entry)
  local owner = entry:sub(rest + 48)
  if digest_of(owner) == ARGV[3] then
    drop(owner, entry)
    promote(from, to)
    return close(1)
  end
end
return close(0)

-- Lists the holders in the ledger. Follows ledger.lua.
-- ARGV from 3: the most holders to list.
-- Invariant: writes nothing. Returns the token, X or S, from, to, ms left and digest of each holder.
local result = {}
for _, entry in ipairs(value == MARKER and redis.call('ZRANGEBYLEX', index, '-', '(a', 'LIMIT', 0, ARGV[3]) or {}) do
  local from, to, rest = parse(entry)
  local owner = entry:sub(rest + 48)
  local left = (redis.call('ZSCORE', expiries, owner) or 0) - now
  if left > 0 then
    for _, field in ipairs({owner, entry:sub(1, 1), from, to, left, digest_of(owner)}) do result[#result + 1] = field end
  end
end
return result

-- Lists the holders and waiters in the ledger. Follows ledger.lua.
-- ARGV from 3: the most holders to list, and the most waiters.
-- Invariant: writes nothing. Returns the token, X or S, from, to, ms left and digest of each holder, and
-- then of each waiter, with x or s.
local limit = unpack(ARGV, 3)
local result = {}
local listed = holders('LIMIT', 0, limit)
for _, text in ipairs(redis.call('ZRANGEBYLEX', index, '[a', '+', 'LIMIT', 0, limit)) do
  listed[#listed + 1] = parse_entry(text)
end
for _, entry in ipairs(value == MARKER and listed or {}) do
  local left = (redis.call('ZSCORE', expiries, entry.owner) or 0) - now
  if left > 0 then
    for _, field in ipairs({entry.owner, entry.kind, entry.from, entry.to, left, digest_of(entry.owner)}) do
      result[#result + 1] = field
    end
  end
end
return result

-- Lists the holders in the ledger. Follows ledger.lua.
-- ARGV from 3: the most holders to list.
-- Invariant: writes nothing. Returns the token, X or S, from, to, ms left and digest of each holder.
local limit = unpack(ARGV, 3)
local result = {}
for _, holder in ipairs(value == MARKER and holders('LIMIT', 0, limit) or {}) do
  local left = (redis.call('ZSCORE', expiries, holder.owner) or 0) - now
  if left > 0 then
    for _, field in ipairs({holder.owner, holder.kind, holder.from, holder.to, left, digest_of(holder.owner)}) do
      result[#result + 1] = field
    end
  end
end
return result

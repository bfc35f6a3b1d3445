-- Lists the ids that are listed as running. Follows members.lua.
-- Invariant: it drops only ids without a record. An earlier release leaves those behind, since it does not know the set.
local found = {}
for _, id in ipairs(redis.call('ZRANGEBYLEX', KEYS[5], '-', '+')) do
  if redis.call('HGET', records, id) then found[#found + 1] = id else unlist(id) end
end
return found

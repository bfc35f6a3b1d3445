-- Takes the members that have been due longest. Follows members.lua.
-- ARGV: the time now, the most to take, the time at which they are due again.
-- Invariant: an id without a record is dropped. Returns the earliest due time left or '', then each id and its record.
local result = {''}
local ids = redis.call('ZRANGEBYSCORE', due, '-inf', ARGV[1], 'LIMIT', '0', ARGV[2])
if ids[1] then
  local texts, hidden = redis.call('HMGET', records, unpack(ids)), {}
  for i, id in ipairs(ids) do
    if texts[i] then
      local n = #hidden
      hidden[n + 1], hidden[n + 2] = ARGV[3], id
      result[n + 2], result[n + 3] = id, texts[i]
    else
      unlist(id)
    end
  end
  -- A full server lets a script add only after it has deleted. Without that, no finished key could be removed.
  redis.call('ZREM', due, ids[1])
  if hidden[1] then redis.call('ZADD', due, unpack(hidden)) end
end
result[1] = redis.call('ZRANGE', due, '0', '0', 'WITHSCORES')[2] or ''
return result

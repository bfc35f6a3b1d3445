-- Renews many holders of one or more ledgers in one call.
-- KEYS: the four keys of layout.lua for each lock.
-- ARGV: for how many ms; then for each lock, a number of tokens and those tokens.
-- Invariant: lists nothing, grants nothing, and never extends an entry that has expired. Returns the tokens' results as
-- one string. A 0 means that the claim must ask alone, with the script that knows all the rules.
local MARKER = 'si1:listed'
local seconds, micros = unpack(redis.call('TIME'))
local now = seconds * 1000 + math.floor(micros / 1000)
local expiry = string.format('%d', now + ARGV[1])
now = string.format('%d', now)

local results, count_at = {}, 2
for first = 1, #KEYS, 4 do
  local lock, _, expiries, entries = unpack(KEYS, first, first + 3)
  local tokens = {unpack(ARGV, count_at + 1, count_at + ARGV[count_at])}
  count_at = count_at + #tokens + 1

  local texts, must_ask, scores = {}, {}, {}
  if redis.pcall('GET', lock) == MARKER then
    texts = redis.call('HMGET', entries, unpack(tokens))
    -- If anything has expired, one claim asks alone too. That removes it, and lets waiters move up.
    for _, expired in ipairs(redis.call('ZRANGEBYSCORE', expiries, '-inf', now)) do
      must_ask[expired], must_ask[tokens[1]] = true, true
    end
  end
  for i, token in ipairs(tokens) do
    local extends = texts[i] and texts[i]:find('^[XS]') and not must_ask[token]
    if extends then scores[#scores + 1], scores[#scores + 2] = expiry, token end
    results[#results + 1] = extends and '1' or '0'
  end

  if #scores > 0 then
    redis.call('ZADD', expiries, unpack(scores))
    -- The keys go with the last entry. 
    local _, last = unpack(redis.call('ZRANGE', expiries, '-1', '-1', 'WITHSCORES'))
    for key = first, first + 3 do redis.call('PEXPIREAT', KEYS[key], last) end
  end
end
return table.concat(results)

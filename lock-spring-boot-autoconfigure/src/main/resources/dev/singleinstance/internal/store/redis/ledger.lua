-- The rules of the ledger, for every mode and range. Follows layout.lua, and keeps its invariants.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
-- Held by a token that is not listed: one of ours that nobody has waited for yet, or another program's.
local plain = value and value ~= MARKER

local function is_holder(entry) return entry:byte(1) < 97 end
local function is_shared(entry) return entry:sub(1, 1):lower() == 's' end

local function parse(entry)
  local at = entry:find('/', 1, true)
  return entry:sub(at + 21, at + 40), entry:sub(at + 1, at + 20), at + 41 -- from, to, where the rest starts
end

local function first(min, max)
  return redis.call('ZRANGEBYLEX', index, min, max, 'LIMIT', 0, 1)[1]
end

-- Visits the earliest entry of each distinct range between two bounds that overlaps [a, b], until a visit returns true.
local function scan(min, max, a, b, visit)
  local entry = first(min, max)
  while entry do
    local from, to, rest = parse(entry)
    if from <= b and to >= a and visit(entry, rest) then return true end
    entry = first('(' .. entry:sub(1, rest - 1) .. '~', max)
  end
end

local function overlapping(kind, a, b, visit)
  local min, max = '[' .. kind, '(' .. kind .. '~'
  if a == LOWEST and b == HIGHEST then return scan(min, max, a, b, visit) end
  if not first(min, max) then return false end
  for digits = 0, 19 do
    local node = kind .. a:sub(1, digits)
    if scan('[' .. node .. '/' .. a, '(' .. node .. '0', a, b, visit) then return true end
  end
  return scan('[' .. kind .. a, '(' .. kind .. b .. '~', a, b, visit)
end

-- Without an arrival, every waiter is earlier.
local function blocked(shared, from, to, arrival)
  local function any() return true end
  local function earlier(entry, rest) return not arrival or entry:sub(rest, rest + 15) < arrival end
  return plain or overlapping('X', from, to, any) or overlapping('x', from, to, earlier)
    or not shared and (overlapping('S', from, to, any) or overlapping('s', from, to, earlier))
end

local function keep(owner, millis)
  redis.call('ZADD', expiries, now + millis, owner)
end

local function list(owner, entry)
  redis.call('ZADD', index, 0, entry)
  redis.call('HSET', entries, owner, entry)
end

local function unlist(entry)
  redis.call('ZREM', index, entry)
  if not is_holder(entry) then redis.call('HINCRBY', entries, 'waiters', -1) end
end

local function drop(owner, entry)
  unlist(entry)
  redis.call('ZREM', expiries, owner)
  redis.call('HDEL', entries, owner)
end

-- Grants the waiters in [a, b] whose turn has come. The earliest go first, so that the rest meet a holder at once.
-- Each keeps its short expiry until it shows that it is alive, so dead waiters do not add up their ttls.
local function promote(a, b)
  local heads = {}
  local function collect(entry, rest) heads[#heads + 1] = {entry, tonumber(entry:sub(rest, rest + 15))} end
  overlapping('x', a, b, collect)
  overlapping('s', a, b, collect)
  table.sort(heads, function(one, other) return one[2] < other[2] end)
  for _, head in ipairs(heads) do
    local entry = head[1]
    local from, to, rest = parse(entry)
    local same_range = entry:sub(1, rest - 1)
    while entry and not blocked(is_shared(entry), from, to, entry:sub(rest, rest + 15)) do
      unlist(entry)
      list(entry:sub(rest + 48), entry:sub(1, 1):upper() .. entry:sub(2))
      -- An ACL may deny it, and then the waiter's next check finds the grant.
      redis.pcall('PUBLISH', channels .. entry:sub(rest + 16, rest + 31), entry:sub(rest + 32, rest + 47))
      entry = is_shared(entry) and first('[' .. same_range, '(' .. same_range .. '~')
    end
  end
end

-- Removes what no longer counts, and lets waiters move up.
local function open()
  local void = value ~= MARKER and redis.call('ZRANGEBYLEX', index, '-', '(a') or {}
  for _, entry in ipairs(void) do
    local _, _, rest = parse(entry)
    drop(entry:sub(rest + 48), entry)
  end
  local expired = redis.call('ZRANGEBYSCORE', expiries, '-inf', now)
  for _, owner in ipairs(expired) do
    local entry = redis.call('HGET', entries, owner)
    if entry then drop(owner, entry) else redis.call('ZREM', expiries, owner) end
  end
  if not value or (#expired > 0 and not plain) then promote(LOWEST, HIGHEST) end
end

-- Makes the keys live as long as the last entry.
local function close(result)
  local last = redis.call('ZRANGE', expiries, -1, -1, 'WITHSCORES')[2]
  if last then
    if not plain and value ~= MARKER then redis.call('SET', lock, MARKER) end
    for key = plain and 2 or 1, 4 do redis.call('PEXPIREAT', KEYS[key], tonumber(last)) end
  else
    redis.call('DEL', index, entries)
    if value == MARKER then redis.call('DEL', lock) end
  end
  return result
end

-- What an operator quotes. A holder that was listed later keeps the DIGEST that it had before.
local function digest_of(owner)
  local adopted = redis.call('HGET', entries, 'adopted')
  return (adopted and adopted:sub(17) == owner and adopted or redis.sha1hex(owner)):sub(1, 16)
end

-- At maxmemory a script may write only if its first write frees memory. This one changes nothing.
local function allow_writes_when_full()
  redis.call('HDEL', entries, '')
end

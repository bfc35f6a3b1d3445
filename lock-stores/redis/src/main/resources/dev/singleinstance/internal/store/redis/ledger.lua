-- The rules of the ledger, for every mode and range. Follows layout.lua, and keeps its invariants.
local seconds, micros = unpack(redis.call('TIME'))
local now = seconds * 1000 + math.floor(micros / 1000)
-- Held by a token that is not listed: one of ours that nobody has waited for yet, or another program's.
local plain = value and value ~= MARKER

local function group_of(kind, from, to)
  local common = 0
  while common < #from and from:byte(common + 1) == to:byte(common + 1) do common = common + 1 end
  return kind .. from:sub(1, common) .. '/' .. to .. from
end

local BOUND = string.rep('.', #HIGHEST)
local GROUP = '^((.)%d*/(' .. BOUND .. ')(' .. BOUND .. '))'

local function parse_entry(text)
  local group, kind, to, from = text:match(GROUP)
  local arrival, channel, waiter, owner = split_entry(text, group)
  return {text = text, kind = kind, to = to, from = from, group = group,
    arrival = tonumber(arrival), channel = channel, waiter = waiter, owner = owner}
end

local function is_holder(entry) return entry.kind == 'X' or entry.kind == 'S' end
local function is_shared(entry) return entry.kind == 'S' or entry.kind == 's' end

local function entry_of(owner)
  local text = redis.call('HGET', entries, owner)
  return text and parse_entry(text)
end

-- Capitals sort before 'a', so the holders come first in the index.
local function holders(...)
  local found = redis.call('ZRANGEBYLEX', index, '-', '(a', ...)
  for i, text in ipairs(found) do found[i] = parse_entry(text) end
  return found
end

local function first(min, max)
  local text = redis.call('ZRANGEBYLEX', index, min, max, 'LIMIT', 0, 1)[1]
  return text and parse_entry(text)
end

-- Visits the earliest entry of each distinct range between two bounds that overlaps [a, b], until a visit returns true.
local function scan(min, max, a, b, visit)
  local entry = first(min, max)
  while entry do
    if entry.from <= b and entry.to >= a and visit(entry) then return true end
    entry = first('(' .. entry.group .. '~', max)
  end
end

local function overlapping(kind, a, b, visit)
  local min, max = '[' .. kind, '(' .. kind .. '~'
  if a == LOWEST and b == HIGHEST then return scan(min, max, a, b, visit) end
  if not first(min, max) then return false end
  for digits = 0, #a - 1 do
    local node = kind .. a:sub(1, digits)
    if scan('[' .. node .. '/' .. a, '(' .. node .. '0', a, b, visit) then return true end
  end
  return scan('[' .. kind .. a, '(' .. kind .. b .. '~', a, b, visit)
end

-- Without an arrival, every waiter is earlier.
local function blocked(shared, from, to, arrival)
  local function any() return true end
  local function earlier(entry) return not arrival or entry.arrival < arrival end
  return plain or overlapping('X', from, to, any) or overlapping('x', from, to, earlier)
    or not shared and (overlapping('S', from, to, any) or overlapping('s', from, to, earlier))
end

local function keep(owner, millis)
  redis.call('ZADD', expiries, now + millis, owner)
end

local function list(owner, text)
  redis.call('ZADD', index, 0, text)
  redis.call('HSET', entries, owner, text)
end

local function unlist(entry)
  redis.call('ZREM', index, entry.text)
  if not is_holder(entry) then redis.call('HINCRBY', entries, 'waiters', -1) end
end

local function drop(entry)
  unlist(entry)
  redis.call('ZREM', expiries, entry.owner)
  redis.call('HDEL', entries, entry.owner)
end

-- Grants the waiters in [a, b] whose turn has come. The earliest go first, so that the rest meet a holder at once.
-- Each keeps its short expiry until it shows that it is alive, so dead waiters do not add up their ttls.
local function promote(a, b)
  local heads = {}
  local function collect(entry) heads[#heads + 1] = entry end
  overlapping('x', a, b, collect)
  overlapping('s', a, b, collect)
  table.sort(heads, function(one, other) return one.arrival < other.arrival end)
  for _, head in ipairs(heads) do
    local entry = head
    while entry and not blocked(is_shared(entry), entry.from, entry.to, entry.arrival) do
      unlist(entry)
      list(entry.owner, (entry.text:gsub('^.', string.upper)))
      announce_grant(entry.channel, entry.waiter)
      entry = is_shared(entry) and first('[' .. entry.group, '(' .. entry.group .. '~')
    end
  end
end

-- Removes what no longer counts, and lets waiters move up.
local function open()
  for _, void in ipairs(value ~= MARKER and holders() or {}) do drop(void) end
  local expired = redis.call('ZRANGEBYSCORE', expiries, '-inf', now)
  for _, owner in ipairs(expired) do
    local entry = entry_of(owner)
    if entry then drop(entry) else redis.call('ZREM', expiries, owner) end
  end
  if not value or (#expired > 0 and not plain) then promote(LOWEST, HIGHEST) end
end

-- Makes the keys live as long as the last entry.
local function close(result)
  local _, last_expiry = unpack(redis.call('ZRANGE', expiries, -1, -1, 'WITHSCORES'))
  if last_expiry then
    if not plain and value ~= MARKER then redis.call('SET', lock, MARKER) end
    for _, key in ipairs(KEYS) do
      if not (plain and key == lock) then redis.call('PEXPIREAT', key, tonumber(last_expiry)) end
    end
  else
    redis.call('DEL', index, entries)
    if value == MARKER then redis.call('DEL', lock) end
  end
  return result
end

-- What an operator quotes. A holder that was listed later keeps the DIGEST that it had before, which 'adopted' holds
-- with its token after it.
local function digest_of(owner)
  local DIGEST_LENGTH = 16
  local adopted = redis.call('HGET', entries, 'adopted')
  return (adopted and adopted:sub(DIGEST_LENGTH + 1) == owner and adopted or redis.sha1hex(owner)):sub(1, DIGEST_LENGTH)
end

-- At maxmemory a script may write only if its first write frees memory. This one changes nothing.
local function allow_writes_when_full()
  redis.call('HDEL', entries, '')
end

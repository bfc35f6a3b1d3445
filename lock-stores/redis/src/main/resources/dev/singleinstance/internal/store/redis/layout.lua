-- The ledger: the holders and waiters of one lock. This file opens every script that uses it.
-- KEYS: the lock; the index (entries in byte order); the expiries (token -> ms); the entries (token -> entry, and the
--   counters 'waiters' and 'arrivals').
-- ARGV: the claim's token, the prefix of the channels; the rest is each script's own.
-- Invariants:
--   A claim is granted only if it conflicts with no holder and no earlier waiter.
--   Listed holders count only while the lock key holds MARKER, which keeps SET NX out.
--   Every entry has its own expiry, and all keys go with the last entry.
--   A waiter's message is published only when it is granted, and the grant keeps the waiter's expiry.
--
-- An entry is one string: kind, node, '/', to, from, arrival, channel, waiter, owner. Released versions read and write
-- the same entries, so this format is fixed.
--   kind      X or S for a holder, x or s for a waiter (exclusive or shared)
--   to, from  20 digits each, so that text order is number order; Lua's numbers cannot hold a long
--   node      the digits that they have in common. A range that contains a point has a prefix of it as its node, so
--             21 look-ups find every overlap, however many ranges there are
--   arrival   16 digits; 0 for a claim that never waited
--   channel   16 characters that name an instance's channel
--   waiter    16 characters that name the waiter on that channel. The two together are the claim's address
--   owner     the claim's token
local lock, index, expiries, entries = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local token, channels = ARGV[1], ARGV[2]
local MARKER, LOWEST, HIGHEST = 'si1:listed', '00000000000000000000', '18446744073709551615'
-- An entry's group is all that comes before its arrival. These two are for an exclusive claim on the whole name.
local SOLE_HOLDER = 'X/1844674407370955161500000000000000000000'
local SOLE_WAITER = 'x/1844674407370955161500000000000000000000'

local function format_entry(group, arrival, address, owner)
  return group .. string.format('%016d', arrival) .. address .. owner
end

-- Returns the arrival, channel, waiter and owner of an entry in that group.
local function split_entry(text, group)
  local sub, WIDTH = string.sub, 16
  local arrival = #group + 1
  local channel = arrival + WIDTH
  local waiter = channel + WIDTH
  local owner = waiter + WIDTH
  return sub(text, arrival, channel - 1), sub(text, channel, waiter - 1), sub(text, waiter, owner - 1), sub(text, owner)
end

-- An ACL may deny it, and then the waiter's next check finds the grant.
local function announce_grant(channel, waiter) redis.pcall('PUBLISH', channels .. channel, waiter) end

local value = redis.call('GET', lock)


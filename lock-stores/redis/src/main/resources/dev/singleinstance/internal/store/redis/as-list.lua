-- Goes around another script and takes its keys and arguments, since a client must know a reply's type beforehand.
-- Invariant: returns a list, of 'reply' and the script's reply, or of 'error' and the error that the script returned.
local function script()
--[[script]]
end
local reply = script()
if type(reply) == 'table' and reply.err then return {'error', reply.err} end
return {'reply', reply}

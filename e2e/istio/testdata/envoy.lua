-- Stands in for Envoy's Lua filter, with only the calls that our script makes.
-- Usage: luajit envoy.lua SCRIPT PATH COOKIE_HEADER...  It prints the Cookie headers that remain, one to a line.
local script, path = ...
local values = {[":path"] = {path}, cookie = {select(3, ...)}}

local headers = {}
function headers:get(name) return values[name][1] and table.concat(values[name], ",") end
function headers:remove(name) values[name] = {} end
function headers:add(name, value) table.insert(values[name], value) end

assert(loadstring(script))()
envoy_on_request({headers = function() return headers end})
for _, value in ipairs(values.cookie) do print(value) end

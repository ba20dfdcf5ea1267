-- Numbers as text for other programs to read: with a decimal point, whatever the locale.
local number = {}

---@param format string conversions such as "%.3g", with spaces between them
---@param ... number
---@return string
function number.format(format, ...) return (format:format(...):gsub("[^%w .+-]+", ".")) end

---A short decimal that reads back as the same number.
---@param value number
---@return string
function number.exact(value)
  if math.type(value) == "integer" then return ("%d"):format(value) end
  local text = number.format("%.15g", value)
  if tonumber(text) == value then return text end
  text = number.format("%.16g", value)
  return tonumber(text) == value and text or number.format("%.17g", value)
end

return number

std = "lua54"
max_line_length = 120
self = false

-- Definitions have parameters and no bodies. Their comments are help texts, which keep to one line for each field.
files["scripts/types"] = { unused_args = false, ignore = { "211", "241" } }
files["*.rockspec"] = { std = "rockspec", globals = { "rockspec_format" } }

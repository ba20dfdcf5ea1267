/* An engine's options: listing them, and taking those that a run asks for. */
#include <jansson.h>

#include "simulator.h"

static json_t *describe_values(const sim_option *option) {
  const double value = option->value, low = option->low, high = option->high;
  if (option->type == SIM_BOOLEAN) return json_pack("{sssb}", "type", "boolean", "default", value != 0);
  if (option->type == SIM_INTEGER)
    return json_pack("{sssisisi}", "type", "integer", "default", (int)value, "low", (int)low, "high", (int)high);
  if (option->type == SIM_NUMBER) {
    const char *word = option->choices[0];
    json_t *standard = word && value == 0 ? json_string(word) : json_real(value);
    return json_pack("{sssosfsfss*}", "type", "number", "default", standard, "low", low, "high", high, "word", word);
  }
  json_t *choices = json_array();
  for (const char *const *choice = option->choices; *choice; choice++)
    json_array_append_new(choices, json_string(*choice));
  return json_pack("{ssssso}", "type", "choice", "default", option->choices[(int)value], "choices", choices);
}

json_t *sim_describe_options(const sim_option *options) {
  json_t *list = json_array();
  for (const sim_option *option = options; option->name; option++) {
    json_t *about = json_pack("{ssss}", "name", option->name, "help", option->help);
    json_object_update_new(about, describe_values(option));
    json_array_append_new(list, about);
  }
  return list;
}

/* NaN if the option cannot take it. */
static double value_of(const sim_option *option, const json_t *given) {
  if (option->type == SIM_BOOLEAN) return json_is_boolean(given) ? json_is_true(given) : NAN;
  for (int k = 0; option->choices[k] && json_is_string(given); k++)
    if (strcmp(option->choices[k], json_string_value(given)) == 0) return k;
  const double value = json_number_value(given);
  const bool of_type = option->type == SIM_NUMBER || (option->type == SIM_INTEGER && value == floor(value));
  const bool fits = of_type && value >= option->low && value <= option->high;
  return json_is_number(given) && fits ? value : NAN;
}

sim_option *sim_find_option(sim_option *options, const char *name) {
  for (sim_option *option = options; option->name; option++)
    if (strcmp(option->name, name) == 0) return option;
  sim_fail("there is no option %s", name);
}

void sim_read_options(sim_option *options, json_t *given) {
  const char *name;
  json_t *value;
  json_object_foreach(given, name, value) {
    sim_option *option = sim_find_option(options, name);
    option->value = value_of(option, value);
    if (isnan(option->value)) sim_fail("the option %s cannot be %s", name, json_dumps(value, JSON_ENCODE_ANY));
  }
}

/* What a simulator prints: states, and the ways in which a run can end early. */
#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "simulator.h"

void sim_say(json_t *line) {
  json_dumpf(line, stdout, JSON_COMPACT);
  putchar('\n');
  json_decref(line);
}

void sim_give_up(const char *status, const char *format, ...) {
  va_list values;
  va_start(values, format);
  sim_say(json_pack("{so}", status, json_vsprintf(format, values)));
  va_end(values);
  exit(EXIT_SUCCESS);
}

void sim_fail(const char *format, ...) {
  va_list values;
  va_start(values, format);
  vfprintf(stderr, format, values);
  va_end(values);
  fputc('\n', stderr);
  exit(EXIT_FAILURE);
}

void *sim_new(size_t count, size_t size) {
  void *made = calloc(count + 1, size);
  if (!made) sim_fail("not enough memory");
  return made;
}

/* This program adds the constraints that keep a `guided` problem in its plane, so their error is not the engine's. */
static sim_state in_plane(sim_state s) {
  return (sim_state){{s.x.x, s.x.y}, {s.v.x, s.v.y}, {.z = s.w.z}, {s.q.w, {.z = s.q.v.z}}};
}

/* Prints the form with a number in the place of each #. */
static void print_form(const char *form, const double *numbers) {
  char text[512], *end = text;
  for (; *form; form++) {
    if (*form == '#')
      end = sim_write_number(end, *numbers++);
    else
      *end++ = *form;
  }
  fwrite(text, 1, (size_t)(end - text), stdout);
}

static void print_body(const sim_problem *problem, const sim_body *body) {
  const sim_state now = problem->guided ? in_plane(body->now) : body->now;
  const tb_vec x = now.x, v = now.v, w = now.w;
  const tb_quat q = tb_product(now.q, tb_conjugate(body->frame));
  print_form("{\"position\":[#,#,#],\"velocity\":[#,#,#],\"orientation\":{\"w\":#,\"x\":#,\"y\":#,\"z\":#},"
             "\"angular_velocity\":[#,#,#]}",
             (double[]){x.x, x.y, x.z + body->height, v.x, v.y, v.z, q.w, q.v.x, q.v.y, q.v.z, w.x, w.y, w.z});
}

void sim_report(const sim_problem *problem, long long step) {
  for (int i = 1; i <= problem->body_count; i++) {
    const sim_state s = problem->bodies[i].now;
    if (!isfinite(tb_norm1(s.x) + tb_norm1(s.v) + tb_norm1(s.w) + tb_dot_quat(s.q, s.q)))
      sim_diverged("the state is no longer finite at step %lld", step);
  }
  printf("{\"step\":%lld,\"bodies\":[", step);
  for (int i = 1; i <= problem->body_count; i++) {
    if (i > 1) putchar(',');
    print_body(problem, &problem->bodies[i]);
  }
  fputs("],\"joint_values\":[", stdout);
  for (int k = 0; k < problem->joint_count; k++) print_form(k ? ",#" : "#", &problem->joints[k].value);
  puts("]}");
}

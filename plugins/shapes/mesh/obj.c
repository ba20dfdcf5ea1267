/* Screens Wavefront OBJ. */
#include "screen.h"

/* A colour may follow the point, or a weight. Readers disagree on whether a weight divides it, so it must be 1. */
static void copy_obj_vertex(scanner *s) {
  copy_point(s, "v");
  const word fourth = next_word(s), fifth = next_word(s), sixth = next_word(s);
  if (!fourth.size || sixth.size) return;
  const bool one = fourth.at[0] == '1' && fourth.at[1] != '0' && strspn(fourth.at + 1, ".,0eE+") == fourth.size - 1;
  if (fifth.size || !one) expected(s, "the end of the line, a colour or a weight of 1", fourth);
}

/* A corner is vertex/texture/normal. A negative number counts back from the latest vertex. */
static void copy_obj_face(scanner *s, long long vertices, long long *highest) {
  put_text(s, "f");
  size_t corners = 0;
  for (word w; (w = next_word(s)).size; corners++) {
    const char *slash = memchr(w.at, '/', w.size);
    if (slash && slash > w.at) w.size = slash - w.at;
    const long long index = whole_number(s, w, "the number of a vertex");
    if (index == 0 || index < -vertices) expected(s, "the number of a vertex, counted from 1", w);
    if (index > *highest) *highest = index;
    put_word(s, w);
  }
  if (corners < 3) expected(s, "a face's third corner", (word){0});
  put_text(s, "\n");
  s->copy.faces++;
}

void screen_obj(document *file) {
  static const char *const ignored[] = {"vt",    "vn",       "vp",       "o",      "g",          "s",         "l",
                                        "p",     "mg",       "mtllib",   "usemtl", "maplib",     "usemap",    "lod",
                                        "bevel", "c_interp", "d_interp", "vc",     "shadow_obj", "trace_obj", NULL};
  static const char *const curves[] = {"cstype", "deg", "curv", "curv2", "parm", "end", NULL};
  scanner s;
  begin_copy(&s, file);
  s.obj = true;
  long long vertices = 0, highest = 0;
  for (word w; (w = next_word_on_any_line(&s)).size; next_line(&s)) {
    if (is(w, "v")) {
      copy_obj_vertex(&s), vertices++;
    } else if (is(w, "f")) {
      copy_obj_face(&s, vertices, &highest);
    } else if (is(w, "surf")) {
      give_up(file->outcome, "has a free-form surface on line %zu, which Assimp cannot read; export polygons", s.line);
    } else if (is_one_of(w, curves)) {
      while (next_word(&s).size) continue; /* to the end of any joined lines */
    } else if (!is_one_of(w, ignored)) {
      expected(&s, "a keyword of OBJ", w);
    }
  }
  if (highest > vertices) give_up(file->outcome, "is damaged: a face names vertex %lld of %lld", highest, vertices);
  end_copy(&s);
}

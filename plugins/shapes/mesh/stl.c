/* Screens STL, as text or binary. */
#include "screen.h"

/* The header is free text that often begins with "solid", so the size tells a binary file: 84 bytes, and 50 for each
 * triangle. Text never passes, as four of its characters count more triangles than 1 GiB holds. */
static bool is_binary_stl(document *file) {
  if (file->size < 84) return false;
  const size_t count = unsigned_at(file->bytes + 80, 4, false), held = (file->size - 84) / 50;
  const bool utf16 = begins(file, "\xFF\xFE") || begins(file, "\xFE\xFF");
  if (count != held && (utf16 || !memchr(file->bytes + 80, 0, 4))) return false;
  if (count != held && count != 0) /* a writer that streams leaves the count at zero */
    give_up(file->outcome, "is %s: as binary STL it counts %zu triangles, but holds %zu",
            count > held ? "cut short or damaged" : "damaged", count, held);
  if (held == 0) give_up(file->outcome, "has no faces");
  memset(file->bytes, 0, 80);
  for (int k = 0; k < 4; k++) file->bytes[80 + k] = (char)(held >> 8 * k);
  file->size = 84 + 50 * held, file->faces = held;
  return true;
}

void screen_stl(document *file) {
  if (is_binary_stl(file)) return;
  static const char *const ignored[] = {"solid", "outer", "endloop", "endfacet", "endsolid", "end", "color", NULL};
  scanner s;
  begin_copy(&s, file);
  put_text(&s, "solid mesh\n");
  size_t missing = 0; /* vertices of the present facet */
  bool ended = false;
  for (word w; (w = next_word_on_any_line(&s)).size; next_line(&s)) {
    if (missing && is(w, "vertex")) {
      copy_point(&s, "vertex");
      expect_end_of_line(&s);
      if (--missing == 0) put_text(&s, "endfacet\n");
    } else if (!missing && is(w, "facet")) {
      put_text(&s, "facet normal 0 0 0\n");
      missing = 3, s.copy.faces++;
    } else if (missing ? !is(w, "outer") : !is_one_of(w, ignored)) {
      expected(&s, missing ? "'vertex'" : "'facet' or another keyword of STL", w);
    }
    ended = is(w, "endsolid") || (is(w, "end") && is(next_word(&s), "solid"));
  }
  if (!ended) expected(&s, "'endsolid'", (word){0});
  put_text(&s, "endsolid mesh\n");
  end_copy(&s);
}

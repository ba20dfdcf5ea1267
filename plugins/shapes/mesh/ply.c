/* Screens PLY, as text or binary, and leaves out every property but positions and corners. */
#include "screen.h"

static const struct ply_type {
  const char *name, *alias;
  size_t size;
  bool whole;
} ply_types[] = {
    {"char", "int8", 1, true}, {"uchar", "uint8", 1, true}, {"short", "int16", 2, true}, {"ushort", "uint16", 2, true},
    {"int", "int32", 4, true}, {"uint", "uint32", 4, true}, {"float", "float32", 4},     {"double", "float64", 8},
};

typedef struct {
  const struct ply_type *type, *length; /* no length but for a list */
  bool kept;
} ply_property;

enum { MOST_ELEMENTS = 32, MOST_PROPERTIES = 128 };

typedef struct {
  enum { OTHER, VERTICES, FACES } kind;
  size_t count, properties, kept;
  ply_property property[MOST_PROPERTIES];
} ply_element;

typedef struct {
  bool text, big_endian;
  size_t elements;
  ply_element element[MOST_ELEMENTS];
} ply_header;

static const struct ply_type *ply_type(const scanner *s, word w) {
  for (size_t i = 0; i < TB_LENGTH(ply_types); i++)
    if (is(w, ply_types[i].name) || is(w, ply_types[i].alias)) return &ply_types[i];
  expected(s, "a type of PLY", w);
}

static void copy_ply_format(scanner *s, ply_header *header) {
  word w = next_word_on_any_line(s);
  if (!is(w, "ply")) expected(s, "'ply'", w);
  while (is(w = next_word_on_any_line(s), "comment")) next_line(s);
  if (!is(w, "format")) expected(s, "'format'", w);
  w = next_word(s);
  header->text = is(w, "ascii"), header->big_endian = is(w, "binary_big_endian");
  if (!header->text && !header->big_endian && !is(w, "binary_little_endian")) expected(s, "a format of PLY", w);
  fprintf(s->out, "ply\nformat %s 1.0\n",
          header->text         ? "ascii"
          : header->big_endian ? "binary_big_endian"
                               : "binary_little_endian");
  next_line(s);
}

static void copy_ply_element(scanner *s, ply_element *e) {
  const word name = next_word(s), count = next_word(s);
  if (is(name, "tristrips")) give_up(s->file->outcome, "holds triangle strips, which Assimp misreads; export faces");
  if (*count.at == '-') expected(s, "a count", count);
  *e = (ply_element){is(name, "vertex") ? VERTICES
                     : is(name, "face") ? FACES
                                        : OTHER,
                     whole_number(s, count, "a count")};
  if (e->kind != OTHER) fprintf(s->out, "element %s %zu\n", e->kind == FACES ? "face" : "vertex", e->count);
  if (e->kind == FACES) s->copy.faces += e->count;
}

static void copy_ply_property(scanner *s, ply_element *e) {
  ply_property *p = &e->property[e->properties++];
  word w = next_word(s);
  if (is(w, "list")) p->length = ply_type(s, next_word(s)), w = next_word(s);
  p->type = ply_type(s, w);
  const word name = next_word(s);
  if (e->kind == VERTICES && !p->length && is_one_of(name, (const char *[]){"x", "y", "z", NULL}))
    p->kept = true, fprintf(s->out, "property %s %c\n", p->type->name, *name.at | ('a' - 'A'));
  if (e->kind == FACES && p->length && (is(name, "vertex_indices") || is(name, "vertex_index")))
    p->kept = true, fprintf(s->out, "property list %s %s vertex_indices\n", p->length->name, p->type->name);
  e->kept += p->kept;
}

static void copy_ply_header(scanner *s, ply_header *header) {
  copy_ply_format(s, header);
  ply_element *e = NULL;
  for (word w; !is(w = next_word_on_any_line(s), "end_header"); next_line(s)) {
    if (is(w, "element") && header->elements < MOST_ELEMENTS)
      copy_ply_element(s, e = &header->element[header->elements++]);
    else if (is(w, "property") && e && e->properties < MOST_PROPERTIES)
      copy_ply_property(s, e);
    else if (!is(w, "comment") && !is(w, "obj_info") && !is(w, "created")) /* Blender 2.4 wrote "Created by" */
      expected(s, "'end_header' or another keyword of PLY", w);
  }
  for (e = header->element; e < header->element + header->elements; e++)
    if (e->kind != OTHER && e->count && e->kept != (e->kind == FACES ? 1 : 3))
      give_up(s->file->outcome, "is damaged: its %s",
              e->kind == FACES ? "faces need vertex_indices" : "vertices need x, y and z");
  /* Binary data may begin with a line end's byte, so the header's last line must end as its first does. */
  if (!header->text)
    s->at += strncmp(s->at, "\r\n", 2) == 0 && strstr(s->file->bytes, "\r\n") < s->at ? 2 : s->at < s->end;
  put_text(s, header->text ? "end_header\n" : "end_header\r\n"); /* Assimp skips one LF after either */
}

/* Returns the value, if it is the length of a list. */
static size_t copy_ply_value(scanner *s, const ply_header *header, const struct ply_type *type, bool kept,
                             bool is_length) {
  if (header->text) {
    const word w = next_word_on_any_line(s);
    if (!w.size) expected(s, "a number", w);
    const long long value = is_length || (kept && type->whole) ? whole_number(s, w, "a whole number") : 0;
    if (kept) copy_coordinate(s, w);
    return value;
  }
  if ((size_t)(s->end - s->at) < type->size)
    give_up(s->file->outcome, "is cut short: it holds less than its header counts");
  if (kept) put(s, s->at, type->size);
  s->at += type->size;
  return unsigned_at(s->at - type->size, type->size, header->big_endian);
}

void screen_ply(document *file) {
  scanner s;
  ply_header header = {0};
  begin_copy(&s, file);
  copy_ply_header(&s, &header);
  for (const ply_element *e = header.element; e < header.element + header.elements; e++)
    for (size_t i = 0; i < e->count && e->properties; i++) {
      for (const ply_property *p = e->property; p < e->property + e->properties; p++) {
        const size_t length = p->length ? copy_ply_value(&s, &header, p->length, p->kept, true) : 1;
        for (size_t k = 0; k < length; k++) copy_ply_value(&s, &header, p->type, p->kept, false);
        if (p->kept && p->length && length < 3) s.copy.faces--;
      }
      if (header.text) expect_end_of_line(&s);
      if (header.text && e->kept) put_text(&s, "\n");
    }
  if (next_word_on_any_line(&s).size && s.copy.faces)
    give_up(file->outcome, "is damaged: it holds more than its header counts");
  end_copy(&s);
}

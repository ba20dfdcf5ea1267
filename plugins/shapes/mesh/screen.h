/* Screening checks a file, and copies its geometry alone into the plainest form of its format.
 *
 * Assimp passes over what it doesn't understand: it takes "1.5x3" for 1.5, drops a vertex written ".5", and makes up
 * the end of a file that was cut short. It also fails on harmless things, such as capitals or a normal that is NaN. */
#ifndef TUMBLE_MESH_SCREEN_H
#define TUMBLE_MESH_SCREEN_H

#include "child.h"

typedef struct {
  const char *at;
  size_t size; /* 0 at the end of a line */
} word;

typedef struct {
  document *file;
  const char *at, *end;
  size_t line;
  bool obj;  /* # begins a comment, and a backslash joins two lines */
  char mark; /* the first decimal mark */
  FILE *out;
  document copy;
} scanner;

bool begins(const document *file, const char *prefix);
bool is(word w, const char *keyword);
bool is_one_of(word w, const char *const *keywords);
void decode(document *file);
void begin_copy(scanner *s, document *file);
void put(scanner *s, const char *bytes, size_t size);
void put_text(scanner *s, const char *text);
void put_word(scanner *s, word w);
void end_copy(scanner *s);
void next_line(scanner *s);
word next_word(scanner *s);
word next_word_on_any_line(scanner *s);
_Noreturn void expected(const scanner *s, const char *what, word found);
void expect_end_of_line(scanner *s);
long long whole_number(const scanner *s, word w, const char *what);
void copy_coordinate(scanner *s, word w);
void copy_point(scanner *s, const char *keyword);
uint64_t unsigned_at(const char *at, size_t size, bool big_endian);

#endif

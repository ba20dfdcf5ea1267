/* Messages about a mesh file. */
#include <stdarg.h>

#include "mesh.h"

/* A long path loses its beginning, so that the reason still fits. */
static void compose(char *text, const char *path, const char *format, va_list values) {
  enum { LONGEST = 160 };
  const char *tail = strlen(path) > LONGEST ? path + strlen(path) - LONGEST : path;
  while (tail > path && (*tail & 0xC0) == 0x80) tail++; /* not within a UTF-8 character */
  const int used = snprintf(text, TB_MESSAGE, "file '%s%s' ", tail > path ? "..." : "", tail);
  vsnprintf(text + used, TB_MESSAGE - used, format, values);
}

int refuse(const mesh *m, const char *format, ...) {
  va_list values;
  va_start(values, format);
  compose(m->solid->message, m->path, format, values);
  va_end(values);
  return TB_FAILED;
}

void caution(const mesh *m, const char *format, ...) {
  char text[TB_MESSAGE];
  va_list values;
  va_start(values, format);
  compose(text, m->path, format, values);
  va_end(values);
  m->solid->warn(m->solid, text);
}

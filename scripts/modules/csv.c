/* Columns of numbers from a delimited text file, as a stream, through libcsv. The library finds the header in the
 * file's head, and puts the faults into words. */
#include <csv.h>
#include <errno.h>
#include <float.h>
#include <iconv.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "module.h"

#define CLASS "tumble.csv"

enum { CHUNK = 1 << 16, LONGEST_CELL = 1 << 20, LONGEST_NUMBER = 400, MOST_DOUBLES = 1 << 12 };

/* What a column's printing has shown so far. */
typedef struct {
  lua_Integer place; /* in the row, from 1 */
  int digits, last;  /* the most significant digits, and the least power of ten that a last one had */
  double least, most;
  int doubles;  /* how many numbers, up to MOST_DOUBLES, can't be floats that were rounded to their digits */
  bool filled;  /* some float is printed finely enough to show that it takes the last few of its bits */
  char *labels; /* the texts that may stand for a number, each ended by a zero byte, and all by another */
} column;

typedef struct {
  lua_Integer line, cells; /* to the last one that isn't empty */
  lua_Integer place;       /* of the first wanted cell that is no number, or 0 */
  int numbers;
  char text[48]; /* of that cell */
} row;

typedef struct {
  FILE *in;
  iconv_t decoder; /* for UTF-16, or NULL */
  locale_t plain;
  struct csv_parser parser;
  char raw[CHUNK / 2], text[CHUNK];
  size_t undecoded, size, at;
  const char *failure;
  bool ended;

  column *columns; /* the wanted ones, in order of place */
  int wanted, next;
  lua_Integer place, line;
  char mark; /* the first decimal mark */
  bool comment, after_return;
  row present, *rows; /* those of one chunk */
  double *values;     /* `wanted` for each of those rows, and then for the present one */
  size_t count, room, taken;
} reader;

/* ---- Text ---- */

static void fill(reader *r) {
  r->at = 0;
  if (!r->decoder) {
    r->size = fread(r->text, 1, CHUNK, r->in);
  } else {
    r->undecoded += fread(r->raw + r->undecoded, 1, sizeof r->raw - r->undecoded, r->in);
    char *from = r->raw, *to = r->text;
    size_t room = CHUNK;
    if (iconv(r->decoder, &from, &r->undecoded, &to, &room) == (size_t)-1 && errno == EILSEQ)
      r->failure = "it begins as UTF-16, but is not";
    memmove(r->raw, from, r->undecoded);
    r->size = CHUNK - room;
  }
  if (ferror(r->in)) r->failure = strerror(errno);
}

static void note_number(column *c, double value, int digits, int last) {
  if (digits > c->digits) c->digits = digits;
  if (digits && last < c->last) c->last = last;
  if (value < c->least) c->least = value;
  if (value > c->most) c->most = value;
  if (c->doubles == MOST_DOUBLES) return;
  const double size = fabs(value);
  int exponent;
  if (size > FLT_MAX || fabs(size - (float)size) > exp10(last) / 2 + DBL_EPSILON * size)
    c->doubles++;
  else if (!c->filled && digits >= FLT_DECIMAL_DIG)
    c->filled = fmodf(ldexpf(frexpf((float)size, &exponent), FLT_MANT_DIG), 16) != 0;
}

/* Takes what people write: a decimal comma (but not beside points, where 1,000 could mean either), Fortran's 1.5D-3,
 * and a typographic minus. */
static bool read_number(reader *r, column *c, char *text, size_t size, double *value) {
  if (strncmp(text, "\xE2\x88\x92", 3) == 0) {
    text += 2;
    size -= 2;
    *text = '-';
  }
  char *at = text + (*text == '-' || *text == '+');
  int digits = 0, last = 0;
  char mark = 0;
  for (; (*at >= '0' && *at <= '9') || (!mark && (*at == '.' || *at == ',')); at++) {
    if (*at < '0') {
      mark = *at;
      *at = '.';
    } else {
      if (digits || *at != '0') digits++;
      if (mark) last--;
    }
  }
  char *const point = mark ? at + last - 1 : NULL, letter = *at, *end;
  const bool power = (letter | ' ') == 'e' || (letter | ' ') == 'd';
  if (power) *at = 'e';
  *value = strtod_l(text, &end, r->plain);
  if (point) *point = mark;
  *at = letter;
  if (!r->mark && end == text + size) r->mark = mark;
  if (end != text + size || (!power && end != at) || !isfinite(*value) || (mark && mark != r->mark)) return false;
  if (power) last += (int)fmax(-999, fmin(999, (double)strtol(at + 1, NULL, 10)));
  note_number(c, *value, digits, last);
  return true;
}

/* Minus the place of a text among the labels, or else the whole number that it spells, or else NaN. */
static double read_label(const char *labels, const char *text) {
  int place = 1;
  for (const char *label = labels; *label; label += strlen(label) + 1) {
    if (strcmp(label, text) == 0) return -place;
    place++;
  }
  char *end;
  const double number = (double)strtoul(text, &end, 10);
  const bool whole = end > text && (!*end || (strchr(".,", *end) && !end[1 + strspn(end + 1, "0")]));
  return whole ? number : NAN;
}

/* ---- libcsv's calls ---- */

/* A spreadsheet's #DIV/0! or #N/A is a bad cell, and no comment. */
static bool is_comment(const char *text, size_t size) {
  const bool shouted = size > 2 && text[1] >= 'A' && strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0!?") == size - 1;
  return *text == '#' && !shouted;
}

static void take_cell(void *cell, size_t size, void *data) {
  reader *r = data;
  char *text = cell;
  for (const char *end = size ? memchr(text, '\n', size) : NULL; end; end = strchr(end + 1, '\n')) r->line++;
  if (!size && r->parser.delim_char == ' ') return;
  if (++r->place == 1 && size) r->comment = is_comment(text, size);
  if (size) r->present.cells = r->place;
  if (r->comment || r->next == r->wanted || r->columns[r->next].place != r->place) return;
  const int k = r->next++;
  double *value = &r->values[r->count * (size_t)r->wanted + (size_t)k];
  if (r->columns[k].labels) {
    *value = read_label(r->columns[k].labels, size ? text : "");
    return;
  }
  if (size && size < LONGEST_NUMBER && read_number(r, &r->columns[k], text, size, value)) {
    r->present.numbers++;
    return;
  }
  *value = NAN;
  if (r->present.place) return;
  r->present.place = r->place;
  snprintf(r->present.text, sizeof r->present.text, "%s", size ? text : "");
}

static bool grow(reader *r) {
  const size_t room = 2 * r->room + 64;
  row *rows = realloc(r->rows, room * sizeof *rows);
  if (rows) r->rows = rows;
  double *values = realloc(r->values, (room + 1) * (size_t)r->wanted * sizeof *values);
  if (values) r->values = values;
  if (rows && values) r->room = room;
  return rows && values;
}

static void take_row(int ending, void *data) {
  reader *r = data;
  if (r->present.cells && !r->comment) {
    if (r->count == r->room && !grow(r)) {
      r->failure = "not enough memory";
      return;
    }
    if (!r->present.place && r->next < r->wanted) r->present.place = r->columns[r->next].place;
    for (int k = r->next; k < r->wanted; k++) r->values[r->count * (size_t)r->wanted + (size_t)k] = NAN;
    r->rows[r->count++] = r->present;
  }
  if (!(ending == '\n' && r->after_return && !r->place)) r->line++;
  r->after_return = ending == '\r';
  r->comment = false;
  r->place = r->next = 0;
  r->present = (row){.line = r->line};
}

static void parse_chunk(reader *r) {
  /* The last chunk may have ended inside a row. */
  memmove(r->values, r->values + r->count * (size_t)r->wanted, (size_t)r->next * sizeof *r->values);
  r->count = r->taken = 0;
  if (r->at == r->size) fill(r);
  for (size_t i = r->at; i < r->size && r->parser.delim_char == ' '; i++)
    if (r->text[i] == '\t') r->text[i] = ' ';
  const size_t size = r->size - r->at;
  if (csv_parse(&r->parser, r->text + r->at, size, take_cell, take_row, r) != size) r->failure = "not enough memory";
  r->at = r->size;
  r->ended = r->size == 0;
  /* A quotation that is never closed would swallow the rest of the file as one cell. */
  const bool quoting = r->ended && r->parser.entry_pos && memchr(r->parser.entry_buf, '\n', r->parser.entry_pos - 1) &&
                       r->parser.entry_buf[r->parser.entry_pos - 1] != '"';
  if (r->ended && !quoting) csv_fini(&r->parser, take_cell, take_row, r);
  if (r->parser.entry_pos > LONGEST_CELL || quoting) r->failure = "a cell or a quotation has no end";
}

/* ---- Lua's calls ---- */

static int release(lua_State *L) {
  reader *r = luaL_checkudata(L, 1, CLASS);
  if (r->in) fclose(r->in);
  if (r->decoder) iconv_close(r->decoder);
  if (r->plain) freelocale(r->plain);
  csv_free(&r->parser);
  for (int k = 0; r->columns && k < r->wanted; k++) free(r->columns[k].labels);
  free(r->columns);
  free(r->rows);
  free(r->values);
  memset(r, 0, sizeof *r);
  return 0;
}

static reader *self(lua_State *L) {
  reader *r = luaL_checkudata(L, 1, CLASS);
  luaL_argcheck(L, r->in, 1, "it is closed");
  return r;
}

/* csv.open(path): the reader and the file's head, in UTF-8 if the file has a mark for UTF-16. */
static int open_csv(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  reader *r = memset(lua_newuserdatauv(L, sizeof *r, 0), 0, sizeof *r);
  luaL_setmetatable(L, CLASS);
  csv_init(&r->parser, CSV_REPALL_NL | CSV_APPEND_NULL);
  csv_set_blk_size(&r->parser, CHUNK);
  if (!(r->plain = newlocale(LC_ALL_MASK, "C", NULL)) || !(r->in = fopen(path, "rbe")))
    return luaL_fileresult(L, 0, NULL);
  fill(r);
  if (memcmp(r->text, "\xFF\xFE", 2) == 0 || memcmp(r->text, "\xFE\xFF", 2) == 0) {
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)decoder == -1) return luaL_fileresult(L, 0, NULL);
    r->decoder = decoder;
    if (fseek(r->in, 0, SEEK_SET) != 0) return luaL_fileresult(L, 0, NULL);
    fill(r);
  }
  lua_pushlstring(L, r->text, r->size);
  return 2;
}

/* reader:start(offset, line, delimiter, places): where in the head the rows begin, and which of their cells to read. */
static int start(lua_State *L) {
  reader *r = self(L);
  const lua_Integer offset = luaL_checkinteger(L, 2), wanted = luaL_len(L, 5);
  luaL_argcheck(L, offset >= 0 && (size_t)offset <= r->size, 2, "beyond the head");
  luaL_argcheck(L, wanted >= 1 && wanted <= CHUNK, 5, "too few or too many columns");
  luaL_argcheck(L, !r->columns, 1, "it has been started");
  r->at = (size_t)offset;
  r->present.line = r->line = luaL_checkinteger(L, 3);
  csv_set_delim(&r->parser, *luaL_checkstring(L, 4));
  r->wanted = (int)wanted;
  r->columns = calloc((size_t)wanted, sizeof *r->columns);
  if (!r->columns || !grow(r)) return luaL_error(L, "not enough memory");
  for (int k = 0; k < wanted; k++) {
    lua_geti(L, 5, k + 1);
    r->columns[k] = (column){.place = lua_tointeger(L, -1), .last = INT_MAX, .least = INFINITY, .most = -INFINITY};
    lua_pop(L, 1);
  }
  return 0;
}

static column *check_column(lua_State *L) {
  const reader *r = self(L);
  const lua_Integer k = luaL_checkinteger(L, 2);
  luaL_argcheck(L, r->room && k >= 1 && k <= r->wanted, 2, "no such column");
  return &r->columns[k - 1];
}

/* reader:label(k, labels): the kth wanted column holds names or whole numbers, and no cell of it is a fault. */
static int label(lua_State *L) {
  column *c = check_column(L);
  size_t size;
  const char *labels = luaL_checklstring(L, 3, &size);
  free(c->labels);
  c->labels = calloc(size + 2, 1);
  if (!c->labels) return luaL_error(L, "not enough memory");
  memcpy(c->labels, labels, size);
  return 0;
}

/* reader:next(values) gives a row's line and its number of cells; nothing at the end. If a wanted cell is no number,
 * its value is NaN, and the place and text of the first such cell follow, and how many are numbers. If the file can't
 * be read on, the cells are nil and the reason follows. */
static int next_row(lua_State *L) {
  reader *r = self(L);
  luaL_argcheck(L, r->room, 1, "it has not been started");
  luaL_checktype(L, 2, LUA_TTABLE);
  while (r->taken == r->count && !r->ended && !r->failure) parse_chunk(r);
  if (r->taken == r->count && !r->failure) return 0;
  if (r->taken == r->count) {
    lua_pushinteger(L, r->present.line);
    lua_pushnil(L);
    lua_pushstring(L, r->failure);
    return 3;
  }
  const double *values = r->values + r->taken * (size_t)r->wanted;
  const row *taken = &r->rows[r->taken++];
  for (int k = 0; k < r->wanted; k++) {
    lua_pushnumber(L, values[k]);
    lua_rawseti(L, 2, k + 1);
  }
  lua_pushinteger(L, taken->line);
  lua_pushinteger(L, taken->cells);
  if (!taken->place) return 2;
  lua_pushinteger(L, taken->place);
  lua_pushstring(L, taken->text);
  lua_pushinteger(L, taken->numbers);
  return 5;
}

/* reader:printing(k): the fields of the kth wanted column, as far as the file has been parsed, which is ahead of the
 * rows taken. */
static int printing(lua_State *L) {
  const column c = *check_column(L);
  lua_pushinteger(L, c.digits);
  lua_pushinteger(L, c.last);
  lua_pushnumber(L, c.least);
  lua_pushnumber(L, c.most);
  lua_pushnumber(L, c.doubles == MOST_DOUBLES ? HUGE_VAL : c.doubles);
  lua_pushboolean(L, c.filled);
  return 6;
}

typedef struct {
  char *text;
  size_t size;
} cells;

static void copy_cell(void *cell, size_t size, void *data) {
  cells *list = data;
  if (size) memcpy(list->text + list->size, cell, size);
  list->size += size;
  list->text[list->size++] = '\n';
}

/* csv.split(line, delimiter): its cells without their quotes, each followed by a line end. */
static int split_csv(lua_State *L) {
  size_t size;
  const char *line = luaL_checklstring(L, 1, &size), delimiter = *luaL_checkstring(L, 2);
  luaL_Buffer buffer;
  cells list = {luaL_buffinitsize(L, &buffer, size + 1), 0};
  struct csv_parser parser;
  csv_init(&parser, 0);
  csv_set_delim(&parser, delimiter);
  csv_parse(&parser, line, size, copy_cell, NULL, &list);
  csv_fini(&parser, copy_cell, NULL, &list);
  csv_free(&parser);
  luaL_pushresultsize(&buffer, list.size);
  return 1;
}

MODULE(csv) {
  static const luaL_Reg methods[] = {{"__close", release},
                                     {"__gc", release},
                                     {"start", start},
                                     {"label", label},
                                     {"next", next_row},
                                     {"printing", printing},
                                     {0}};
  define_class(L, CLASS, methods);
  static const luaL_Reg functions[] = {{"open", open_csv}, {"split", split_csv}, {0}};
  luaL_newlib(L, functions);
  return 1;
}

/* COLLADA and 3MF, which name their unit, and come out in metres. Assimp reads both, but not the unit of 3MF. */
#include <expat.h>
#include <strings.h>
#include <unzip.h>

#include "formats.h"
#include "text.h"

void read_collada(reader *r) {
  decode(r);
  read_scene(r, "dae", 1, 0);
}

typedef struct {
  const reader *file;
  double unit;
  bool begun;
} model;

static double metres_in(const reader *r, const char *unit) {
  static const char *const names[] = {"micron", "millimeter", "centimeter", "inch", "foot", "meter"};
  static const double metres[] = {1e-6, 1e-3, 1e-2, 0.0254, 0.3048, 1};
  for (size_t i = 0; i < TB_LENGTH(names); i++)
    if (strcasecmp(unit, names[i]) == 0) return metres[i];
  give_up(r, "is damaged: '%.40s' is no unit of 3MF", unit);
}

/* Assimp would leave out the lattices and cuts that an extension adds. */
static void read_root(void *data, const char *name, const char **attributes) {
  model *m = data;
  const char *required = "";
  for (const char **a = attributes; *a && !m->begun; a += 2) {
    if (strcmp(*a, "unit") == 0) m->unit = metres_in(m->file, a[1]);
    if (strcmp(*a, "requiredextensions") == 0) required = a[1];
  }
  for (const char **a = attributes; *a && !m->begun; a += 2)
    if (strncmp(*a, "xmlns:", 6) == 0 && strstr(required, *a + 6) && !strstr(a[1], "/material/") &&
        !strstr(a[1], "/production/"))
      give_up(m->file, "needs the extension %.100s, which Assimp cannot read; export it as STL", a[1]);
  m->begun = true;
}

static double unit_of(const reader *r, unzFile archive) {
  model m = {r, 1e-3};
  XML_Parser parser = XML_ParserCreate(NULL);
  if (!parser) finish(r, TB_NO_MEMORY);
  XML_SetUserData(parser, &m);
  XML_SetStartElementHandler(parser, read_root);
  unzOpenCurrentFile(archive);
  for (char text[256]; !m.begun;) {
    const int size = unzReadCurrentFile(archive, text, sizeof text);
    if (size <= 0 || !XML_Parse(parser, text, size, false)) give_up(r, "is damaged: its model is not XML");
  }
  return m.unit;
}

void read_3mf(reader *r) {
  unzFile archive = unzOpen64(r->path);
  if (!archive) give_up(r, "is cut short, or not 3MF: it is no ZIP archive");
  double unit = 0;
  size_t unpacked = 0;
  for (int status = unzGoToFirstFile(archive); status == UNZ_OK; status = unzGoToNextFile(archive)) {
    char name[1024] = "";
    unz_file_info64 about = {0};
    unzGetCurrentFileInfo64(archive, &about, name, sizeof name - 1, NULL, 0, NULL, 0);
    const char *extension = strrchr(name, '.');
    if (!extension || strcasecmp(extension, ".model") != 0) continue;
    if (unit) give_up(r, "is a slicer's project of several models, which Assimp cannot read; export it as STL");
    unit = unit_of(r, archive);
    unpacked = about.uncompressed_size;
  }
  if (!unit) give_up(r, "is not 3MF: it holds no model");
  if (unpacked > LARGEST_FILE) give_up(r, "is too large: it unpacks to %zu bytes, and the limit is 1 GiB", unpacked);
  read_scene(r, "3mf", unit, unpacked);
}

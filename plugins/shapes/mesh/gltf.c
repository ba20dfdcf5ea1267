/* glTF 2, as JSON or binary. Assimp reads quantized positions as floats, and passes over unknown extensions, malformed
 * transforms and faces with a wrong index, so those are looked for first. */
#include <ctype.h>
#include <errno.h>
#include <jansson.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "formats.h"
#include "text.h"

enum { FLOAT = 5126, TRIANGLES = 4 };

typedef struct {
  reader *file;
  const json_t *root;
  size_t faces;
  bool compressed; /* Draco may drop faces that have no area, so the count is not known */
} gltf;

/* The entry of one of the file's lists that `index` names. */
static const json_t *entry(const gltf *g, const char *list, const json_t *index) {
  const json_t *entries = json_object_get(g->root, list);
  const double i = json_is_number(index) ? json_number_value(index) : -1;
  if (!(i >= 0 && i < (double)json_array_size(entries)))
    give_up(g->file, "is damaged: it names an entry that its %s lack", list);
  return json_array_get(entries, (size_t)i);
}

static double number(const json_t *object, const char *key, double preset) {
  const json_t *value = json_object_get(object, key);
  return value ? json_number_value(value) : preset;
}

static bool has_extension(const json_t *object, const char *name) {
  return json_object_get(json_object_get(object, "extensions"), name);
}

static void count_faces(gltf *g, const json_t *primitive) {
  const json_t *position = json_object_get(json_object_get(primitive, "attributes"), "POSITION");
  const json_t *indices = json_object_get(primitive, "indices");
  const double mode = number(primitive, "mode", TRIANGLES); /* points and lines lie below, strips and fans above */
  if (!position || mode < TRIANGLES) return;
  if (number(entry(g, "accessors", position), "componentType", 0) != FLOAT)
    give_up(g->file, "has quantized positions, which Assimp misreads; export it without quantization");
  const double corners = number(entry(g, "accessors", indices ? indices : position), "count", 0);
  if (!(corners >= 3 && corners <= UINT32_MAX)) give_up(g->file, "is damaged: a mesh has %g corners", corners);
  g->faces += mode == TRIANGLES ? (size_t)corners / 3 : (size_t)corners - 2;
  g->compressed |= has_extension(primitive, "KHR_draco_mesh_compression");
}

/* Returns the length of the list of numbers, as a vector; 1 if there is none. */
static double check_numbers(const gltf *g, const json_t *node, const char *key, size_t count) {
  const json_t *list = json_object_get(node, key);
  if (!list) return 1;
  double norm = json_array_size(list) == count ? 0 : NAN;
  for (size_t i = 0; i < json_array_size(list); i++)
    norm = hypot(norm, json_is_number(json_array_get(list, i)) ? json_number_value(json_array_get(list, i)) : NAN);
  if (isnan(norm)) give_up(g->file, "is damaged: a node's %s is not %zu numbers", key, count);
  return norm;
}

/* `unseen` counts the nodes down: a node has one parent at most. */
static void visit(gltf *g, const json_t *nodes, size_t *unseen) {
  for (size_t i = 0; i < json_array_size(nodes); i++) {
    const json_t *node = entry(g, "nodes", json_array_get(nodes, i)), *index = json_object_get(node, "mesh");
    if ((*unseen)-- == 0) give_up(g->file, "is damaged: its nodes do not form a tree");
    check_numbers(g, node, "matrix", 16);
    check_numbers(g, node, "translation", 3);
    check_numbers(g, node, "scale", 3);
    if (fabs(check_numbers(g, node, "rotation", 4) - 1) > 1e-3)
      give_up(g->file, "is damaged: a node's rotation is not a unit quaternion");
    if (has_extension(node, "EXT_mesh_gpu_instancing"))
      give_up(g->file, "uses EXT_mesh_gpu_instancing, which Assimp cannot read; export it without");
    const json_t *primitives = index ? json_object_get(entry(g, "meshes", index), "primitives") : NULL;
    for (size_t k = 0; k < json_array_size(primitives); k++) count_faces(g, json_array_get(primitives, k));
    visit(g, json_object_get(node, "children"), unseen);
  }
}

static void check_extensions(const gltf *g) {
  static const char *const harmless[] = {"KHR_draco_", "_material", "_texture", "_light", "_technique"};
  const json_t *required = json_object_get(g->root, "extensionsRequired");
  for (size_t i = 0; i < json_array_size(required); i++) {
    const char *name = json_string_value(json_array_get(required, i));
    bool known = !name;
    for (size_t k = 0; k < TB_LENGTH(harmless) && !known; k++) known = strstr(name, harmless[k]);
    if (!known) give_up(g->file, "needs %.60s, which Assimp cannot read; export it without", name);
  }
}

/* A buffer's file is named by a relative URI, in which a space may be %20. Assimp takes the name as it stands. */
static void unescape(const reader *file, const char *uri) {
  char *to = memmem(file->bytes, file->size, uri, strlen(uri));
  if (!to || to[strlen(uri)] != '"' || access(uri, F_OK) == 0) return;
  memset(to, ' ', strlen(uri) + 1);
  for (const char *c = uri; *c; c++) {
    const bool escape = *c == '%' && isxdigit((unsigned char)c[1]) && isxdigit((unsigned char)c[2]);
    *to++ = (char)(escape ? strtol((char[]){c[1], c[2], 0}, NULL, 16) : *c);
    if (escape) c += 2;
  }
  *to = '"';
}

/* Goes to the folder that holds them, and returns their size. */
static size_t find_buffers(const gltf *g) {
  char *path = strdup(g->file->path);
  if (!path || chdir(dirname(path)) != 0) give_up(g->file, "cannot be read: %s", strerror(errno));
  free(path);
  const json_t *buffers = json_object_get(g->root, "buffers");
  double size = 0;
  for (size_t i = 0; i < json_array_size(buffers); i++) {
    const char *uri = json_string_value(json_object_get(json_array_get(buffers, i), "uri"));
    if (uri && strchr(uri, '%')) unescape(g->file, uri);
    size += fabs(number(json_array_get(buffers, i), "byteLength", 0));
  }
  if (size > LARGEST_FILE) give_up(g->file, "is too large: its buffers have %.0f bytes, and the limit is 1 GiB", size);
  return (size_t)size;
}

/* Names do not matter here, so one that is not in UTF-8 is no reason to refuse the file. */
static json_t *parse(const reader *file, const char *text, size_t size) {
  char *ascii = resize(file, NULL, size + 1);
  for (size_t i = 0; i < size; i++) ascii[i] = (char)(text[i] & 0x80 ? '?' : text[i]);
  json_error_t error;
  json_t *root = json_loadb(ascii, size, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
  if (!root) give_up(file, "is damaged, or not glTF: line %d of its JSON: %s", error.line, error.text);
  free(ascii);
  return root;
}

/* After 12 bytes with the version and the whole size come the first chunk's size, its type, and the JSON. */
static json_t *parse_binary(const reader *file) {
  const size_t size = file->size < 20 ? 0 : unsigned_at(file->bytes + 12, 4, false);
  if (file->size < 20 + size || file->size < unsigned_at(file->bytes + 8, 4, false)) give_up(file, "is cut short");
  return parse(file, file->bytes + 20, size);
}

void read_gltf(reader *file) {
  decode(file);
  json_t *root = begins(file, "glTF") ? parse_binary(file) : parse(file, file->bytes, file->size);
  gltf g = {file, root};
  const char *version = json_string_value(json_object_get(json_object_get(root, "asset"), "version"));
  if (!version || *version != '2') give_up(file, "is not glTF 2; export it as that");
  check_extensions(&g);
  if (!json_array_size(json_object_get(root, "scenes"))) give_up(file, "has no scene to place its meshes");
  const json_t *chosen = json_object_get(root, "scene");
  size_t unseen = json_array_size(json_object_get(root, "nodes"));
  visit(&g, json_object_get(entry(&g, "scenes", chosen ? chosen : json_real(0)), "nodes"), &unseen);
  const size_t buffered = find_buffers(&g);
  json_decref(root);
  const size_t faces = read_scene(file, begins(file, "glTF") ? "glb" : "gltf", 1, buffered);
  if (!g.compressed && faces != g.faces)
    give_up(file, "is damaged: it has %zu faces, but Assimp read %zu", g.faces, faces);
}

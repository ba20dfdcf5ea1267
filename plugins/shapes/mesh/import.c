/* In the child: hands a file to Assimp, and turns its scene into triangles. */
#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/scene.h>
#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../ears.h"
#include "screen.h"

enum { LARGEST_FILE = 1 << 30 };

static const struct format {
  const char *name;
  void (*screen)(document *file);
} formats[] = {
    {"mesh.stl", screen_stl},   {"mesh.obj", screen_obj},  {"mesh.ply", screen_ply},
    {"mesh.gltf", screen_gltf}, {"mesh.glb", screen_gltf},
};

typedef struct {
  const char *path;
  const char *name; /* under which Assimp sees the file, whatever the user calls it */
  document file;
  size_t bytes, faces;           /* loaded and written so far */
  struct rlimit seconds, memory; /* as inherited */
  size_t mapped;                 /* bytes, before Assimp began */
  FILE *out;
  outcome *result;
} reader;

static _Noreturn void finish(outcome *result, int status) {
  result->status = status;
  result->finished = true;
  _exit(0);
}

void run_out_of_memory(outcome *result) { finish(result, TB_NO_MEMORY); }

void give_up(outcome *result, const char *format, ...) {
  va_list values;
  va_start(values, format);
  vsnprintf(result->reason, sizeof result->reason, format, values);
  va_end(values);
  for (char *c = result->reason; *c; c++) /* it may quote a damaged file */
    if ((unsigned char)*c < ' ') *c = ' ';
  finish(result, TB_FAILED);
}

/* ---- Files ---- */

/* `subject` joins the reason to the name of the user's file. */
static document load(reader *r, const char *path, const char *subject) {
  struct stat about;
  if (stat(path, &about) != 0) give_up(r->result, "%scannot be opened: %s", subject, strerror(errno));
  if (!S_ISREG(about.st_mode))
    give_up(r->result, "%sis %s", subject, S_ISDIR(about.st_mode) ? "a folder" : "not a regular file");
  if (about.st_size == 0) give_up(r->result, "%sis empty", subject);
  if (about.st_size > LARGEST_FILE)
    give_up(r->result, "%sis too large: it has %lld bytes, and the limit is 1 GiB", subject, (long long)about.st_size);
  FILE *in = fopen(path, "rb");
  if (!in) give_up(r->result, "%scannot be opened: %s", subject, strerror(errno));
  const document file = {malloc(about.st_size + 1), about.st_size, 0, r->result};
  if (!file.bytes) run_out_of_memory(r->result);
  if (fread(file.bytes, file.size, 1, in) != 1) give_up(r->result, "%scannot be read to its end", subject);
  fclose(in);
  file.bytes[file.size] = 0;
  r->bytes += file.size;
  return file;
}

static void lower_limit(int resource, struct rlimit inherited, rlim_t limit) {
  setrlimit(resource, &(struct rlimit){limit < inherited.rlim_cur ? limit : inherited.rlim_cur, inherited.rlim_max});
}

/* Many times what a sound file needs. A damaged count can ask for all the memory there is. */
static void ration(const reader *r) {
  lower_limit(RLIMIT_CPU, r->seconds, 20 + r->bytes / 500000);
  lower_limit(RLIMIT_AS, r->memory, r->mapped + (1 << 30) + 200 * (rlim_t)r->bytes);
}

static void begin_rationing(reader *r) {
  FILE *sizes = fopen("/proc/self/statm", "r");
  char pages[32];
  if (!sizes || !fgets(pages, sizeof pages, sizes)) give_up(r->result, "cannot be read without /proc");
  fclose(sizes);
  r->mapped = strtoull(pages, NULL, 10) * sysconf(_SC_PAGESIZE);
  getrlimit(RLIMIT_CPU, &r->seconds);
  getrlimit(RLIMIT_AS, &r->memory);
  ration(r);
}

/* A glTF file names its buffers by relative URIs, in which a space may be %20. */
static document load_buffer(reader *r, const char *uri) {
  const char *slash = strrchr(r->path, '/');
  char *path, subject[TB_MESSAGE / 2];
  const int folder = slash ? (int)(slash + 1 - r->path) : 0;
  if (asprintf(&path, "%.*s%s", folder, r->path, uri) < 0) run_out_of_memory(r->result);
  if (access(path, F_OK) != 0) {
    char *to = path + folder;
    for (const char *c = uri; *c; c++) {
      const bool escape = *c == '%' && isxdigit((unsigned char)c[1]) && isxdigit((unsigned char)c[2]);
      *to++ = (char)(escape ? strtol((char[]){c[1], c[2], 0}, NULL, 16) : *c);
      if (escape) c += 2;
    }
    *to = 0;
  }
  snprintf(subject, sizeof subject, "needs '%.200s', which ", path + folder);
  const document buffer = load(r, path, subject);
  free(path);
  ration(r);
  return buffer;
}

/* Assimp reads every file from memory, through these. */
typedef struct {
  struct aiFile calls;
  document file;
  size_t at;
} stream;

static size_t stream_read(struct aiFile *file, char *into, size_t size, size_t count) {
  stream *s = (stream *)file;
  const size_t left = size ? (s->file.size - s->at) / size : 0;
  if (count > left) count = left;
  memcpy(into, s->file.bytes + s->at, size * count);
  s->at += size * count;
  return count;
}

static enum aiReturn stream_seek(struct aiFile *file, size_t offset, enum aiOrigin origin) {
  stream *s = (stream *)file;
  const size_t to = offset + (origin == aiOrigin_CUR ? s->at : origin == aiOrigin_END ? s->file.size : 0);
  if (to > s->file.size) return aiReturn_FAILURE;
  s->at = to;
  return aiReturn_SUCCESS;
}

static size_t stream_tell(struct aiFile *file) { return ((stream *)file)->at; }
static size_t stream_size(struct aiFile *file) { return ((stream *)file)->file.size; }
static void stream_close(struct aiFileIO *io, struct aiFile *file) { free(file); }

static struct aiFile *stream_open(struct aiFileIO *io, const char *name, const char *mode) {
  reader *r = (reader *)io->UserData;
  stream *s = malloc(sizeof *s);
  if (!s) run_out_of_memory(r->result);
  *s = (stream){{stream_read, NULL, stream_tell, stream_size, stream_seek},
                strcmp(name, r->name) == 0 ? r->file : load_buffer(r, name)};
  return &s->calls;
}

static const struct aiScene *ask_assimp(reader *r) {
  void *assimp = dlopen(ASSIMP_LIBRARY, RTLD_LAZY);
  if (!assimp) give_up(r->result, "cannot be read without Assimp: %s", dlerror());
  __typeof__(aiImportFileEx) *import_file = dlsym(assimp, "aiImportFileEx");
  __typeof__(aiGetErrorString) *last_error = dlsym(assimp, "aiGetErrorString");
  begin_rationing(r);
  const struct aiScene *scene = import_file(r->name, 0, &(struct aiFileIO){stream_open, stream_close, (char *)r});
  if (scene) return scene;
  if (strstr(last_error(), "bad_alloc")) give_up(r->result, "is damaged or too large: Assimp ran out of memory");
  give_up(r->result, "is damaged, or of a kind that Assimp cannot read: %s", last_error());
}

/* ---- Triangles ---- */

/* Where a node puts its meshes. Assimp would apply this in single precision. */
typedef struct {
  tb_mat matrix;
  tb_vec offset;
} transform;

static tb_vec place(const transform *t, tb_vec p) { return tb_add(t->offset, tb_apply(t->matrix, p)); }

static tb_vec vertex_of(reader *r, const struct aiMesh *part, unsigned index) {
  if (index >= part->mNumVertices) give_up(r->result, "is damaged: a face names a vertex that it doesn't have");
  const struct aiVector3D v = part->mVertices[index];
  return (tb_vec){v.x, v.y, v.z};
}

static void write_triangle(reader *r, const transform *t, const tb_vec corners[3]) {
  const tb_mat m = t->matrix;
  const bool mirrored = tb_determinant(m) < 0; /* glTF keeps such a node's faces facing out */
  const tb_vec placed[3] = {place(t, corners[0]), place(t, corners[1 + mirrored]), place(t, corners[2 - mirrored])};
  tb_vec *rounding = &r->result->rounding;
  for (int k = 0; k < 3; k++) {
    if (!(tb_norm1(placed[k]) <= FLT_MAX))
      give_up(r->result, "has a vertex that is not finite in single precision, in which meshes are read");
    const tb_vec error = tb_madd((tb_vec){FLT_TRUE_MIN, FLT_TRUE_MIN, FLT_TRUE_MIN}, FLT_EPSILON,
                                 (tb_vec){fabs(corners[k].x), fabs(corners[k].y), fabs(corners[k].z)});
    rounding->x = tb_max(rounding->x, tb_norm1(tb_times(m.x, error)));
    rounding->y = tb_max(rounding->y, tb_norm1(tb_times(m.y, error)));
    rounding->z = tb_max(rounding->z, tb_norm1(tb_times(m.z, error)));
  }
  if (fwrite(placed, sizeof placed, 1, r->out) != 1) _exit(1);
}

/* Assimp's own triangulation drops a face that it cannot cut. Beyond MOST_EARS corners a fan saves time: its signed
 * triangles give the same integrals, and only look wrong where the face is concave. */
static void write_face(reader *r, const transform *t, const struct aiMesh *part, const struct aiFace *polygon) {
  enum { MOST_EARS = 256 };
  const size_t count = polygon->mNumIndices;
  if (count < 3) return;
  r->faces++;
  tb_vec p[MOST_EARS], normal = {0};
  if (count == 3 || count > MOST_EARS) {
    p[0] = vertex_of(r, part, polygon->mIndices[0]);
    for (size_t i = 2; i < count; i++) {
      p[1] = vertex_of(r, part, polygon->mIndices[i - 1]), p[2] = vertex_of(r, part, polygon->mIndices[i]);
      write_triangle(r, t, p);
    }
    return;
  }
  for (size_t i = 0; i < count; i++) p[i] = vertex_of(r, part, polygon->mIndices[i]);
  for (size_t i = 2; i < count; i++) normal = tb_add_cross(normal, tb_sub(p[i - 1], p[0]), tb_sub(p[i], p[0]));
  const tb_vec right = tb_cross(normal, fabs(normal.x) < tb_largest(normal) ? (tb_vec){1, 0, 0} : (tb_vec){0, 1, 0});
  const tb_mat flatten = {right, tb_cross(normal, right)};
  ring_corner ring[MOST_EARS];
  for (size_t i = 0; i < count; i++) ring[i] = ring_corner_of(tb_apply(flatten, tb_sub(p[i], p[0])), i, count);
  for (size_t left = count, i = 1; left > 2; left--, i = ring[i].after) {
    i = cut_ear(ring, left, i);
    write_triangle(r, t, (tb_vec[]){p[ring[i].before], p[i], p[ring[i].after]});
  }
}

static void write_node(reader *r, const struct aiScene *scene, const struct aiNode *node, const transform *parent) {
  const struct aiMatrix4x4 m = node->mTransformation;
  const tb_mat own = {{m.a1, m.a2, m.a3}, {m.b1, m.b2, m.b3}, {m.c1, m.c2, m.c3}};
  const transform t = {tb_compose(parent->matrix, own), place(parent, (tb_vec){m.a4, m.b4, m.c4})};
  for (unsigned i = 0; i < node->mNumMeshes; i++) {
    const struct aiMesh *part = scene->mMeshes[node->mMeshes[i]];
    for (unsigned f = 0; f < part->mNumFaces; f++) write_face(r, &t, part, &part->mFaces[f]);
  }
  for (unsigned i = 0; i < node->mNumChildren; i++) write_node(r, scene, node->mChildren[i], &t);
}

/* ---- The process ---- */

static const struct format *format_of(const reader *r) {
  const char *extension = strrchr(r->path, '.');
  for (size_t i = 0; extension && i < TB_LENGTH(formats); i++)
    if (strcasecmp(extension, strchr(formats[i].name, '.')) == 0) return &formats[i];
  give_up(r->result, "must end in .stl, .obj, .ply, .gltf or .glb; export it as one of those");
}

/* The parent reports a crash, so the child's is silent and leaves no core file. */
static void detach(void) {
  signal(SIGINT, SIG_DFL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
}

void import(const char *path, FILE *out, outcome *result) {
  if (!out) run_out_of_memory(result);
  detach();
  reader r = {.path = path, .out = out, .result = result};
  r.file = load(&r, path, "");
  const struct format *format = format_of(&r);
  format->screen(&r.file);
  r.name = format->screen != screen_gltf ? format->name : begins(&r.file, "glTF") ? "mesh.glb" : "mesh.gltf";
  const struct aiScene *scene = ask_assimp(&r);
  if (scene->mRootNode) write_node(&r, scene, scene->mRootNode, &(transform){tb_diagonal((tb_vec){1, 1, 1})});
  if (r.file.faces && r.faces != r.file.faces)
    give_up(result, "is damaged: it has %zu faces, but Assimp read %zu", r.file.faces, r.faces);
  if (fflush(out) != 0) _exit(1);
  finish(result, TB_OK);
}

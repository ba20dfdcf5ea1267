/* Takes a file's triangles from a child process, and joins them at the vertices that are equal.
 *
 * Assimp can crash or loop on a damaged file, and takes longer to load than all the rest of tumble. In a child it does
 * neither to the user's session, and the memory that it used goes back to the system. */
#include "mesh.h"

#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats.h"

enum { MOST_FACES = 1 << 27 }; /* more than 1 GiB holds, but for glTF's instances */

enum { PIPE_BYTES = 1 << 16 };

/* ---- The child ---- */

static void refuse_cad(reader *r) {
  give_up(r, "is a CAD model, with curved faces. Export the part as a mesh from your CAD program or FreeCAD: STL or "
             "3MF, with a fine tolerance");
}

#ifndef ASSIMP_LIBRARY
static void refuse_without_assimp(reader *r) {
  give_up(r, "needs Assimp, which this tumble was built without. Install libassimp-dev, libexpat1-dev and "
             "libminizip-dev and build it again, or export the part as STL, OBJ or PLY");
}

void read_gltf(reader *r) { refuse_without_assimp(r); }
void read_collada(reader *r) { refuse_without_assimp(r); }
void read_3mf(reader *r) { refuse_without_assimp(r); }
#endif

static const struct {
  const char *extension;
  void (*read)(reader *r);
} formats[] = {
    {".stl", read_stl},   {".obj", read_obj},     {".ply", read_ply},   {".gltf", read_gltf},
    {".glb", read_gltf},  {".dae", read_collada}, {".3mf", read_3mf},   {".step", refuse_cad},
    {".stp", refuse_cad}, {".iges", refuse_cad},  {".igs", refuse_cad}, {".sldprt", refuse_cad},
    {".x_t", refuse_cad}, {".fcstd", refuse_cad}, {".f3d", refuse_cad}, {".ipt", refuse_cad},
};

/* The parent reports a crash, so the child's is silent and leaves no core file. */
static _Noreturn void read_in_child(const char *path, int pipe_end, outcome *result) {
  signal(SIGINT, SIG_DFL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  setlocale(LC_ALL, "C");
  reader r = {path, .out = fdopen(pipe_end, "wb"), result, .matrix = tb_diagonal((tb_vec){1, 1, 1}),
              .epsilon = DBL_EPSILON};
  if (!r.out) finish(&r, TB_NO_MEMORY);
  setvbuf(r.out, resize(&r, NULL, PIPE_BYTES), _IOFBF, PIPE_BYTES);
  load(&r);
  const char *extension = strrchr(path, '.');
  for (size_t i = 0; extension && i < TB_LENGTH(formats); i++) {
    if (strcasecmp(extension, formats[i].extension) != 0) continue;
    formats[i].read(&r);
    if (fflush(r.out) != 0) _exit(1);
    finish(&r, TB_OK);
  }
  give_up(&r, "must end in .stl, .obj, .ply, .gltf, .glb, .dae or .3mf; export it as one of those");
}

/* ---- The parent ---- */

/* A hash table with linear probing, at most half full. A slot holds a vertex's number plus one. */
typedef struct {
  uint32_t *slots;
  size_t size;
} vertex_table;

static uint32_t *slot_of(const vertex_table *table, const mesh *m, tb_vec p) {
  uint64_t bits[3], hash = 0;
  memcpy(bits, (double[]){p.x + 0.0, p.y + 0.0, p.z + 0.0}, sizeof bits); /* -0 + 0 is 0 */
  for (int k = 0; k < 3; k++) hash = (hash ^ hash >> 32 ^ bits[k] ^ bits[k] >> 29) * 0x9E3779B97F4A7C15u;
  for (size_t i = hash >> 32;; i++) {
    uint32_t *slot = &table->slots[i & (table->size - 1)];
    if (!*slot || tb_same(p, m->vertices[*slot - 1])) return slot;
  }
}

static int grow_vertices(vertex_table *table, mesh *m) {
  table->size = table->size ? 2 * table->size : 1024;
  free(table->slots);
  table->slots = calloc(table->size, sizeof *table->slots);
  tb_vec *vertices = table->slots ? realloc(m->vertices, table->size / 2 * sizeof *vertices) : NULL;
  if (!vertices) return TB_NO_MEMORY;
  m->vertices = vertices;
  for (size_t v = 0; v < m->vertex_count; v++) *slot_of(table, m, vertices[v]) = v + 1;
  return TB_OK;
}

static int collect(FILE *in, vertex_table *table, mesh *m) {
  size_t room = 0;
  for (tb_vec p[3]; fread_unlocked(p, sizeof p, 1, in) == 1;) {
    if (!table->slots || m->vertex_count + 3 > table->size / 2) TB_TRY(grow_vertices(table, m));
    if (m->face_count == room) {
      if (room == MOST_FACES) return refuse(m, "has more than %d triangles", MOST_FACES);
      room = room ? 2 * room : 1024;
      face *faces = realloc(m->faces, room * sizeof *faces);
      if (!faces) return TB_NO_MEMORY;
      m->faces = faces;
    }
    face f;
    for (int k = 0; k < 3; k++) {
      uint32_t *slot = slot_of(table, m, p[k]);
      if (!*slot) {
        m->vertices[m->vertex_count] = p[k];
        *slot = ++m->vertex_count;
      }
      f.vertex[k] = *slot - 1;
    }
    if (!has_collapsed(f)) m->faces[m->face_count++] = f;
  }
  return !ferror(in) ? TB_OK : errno == EINTR ? TB_INTERRUPTED : refuse(m, "cannot be read: %s", strerror(errno));
}

static int collect_and_close(int pipe_end, mesh *m) {
  FILE *in = fdopen(pipe_end, "rb");
  if (!in) {
    close(pipe_end);
    return TB_NO_MEMORY;
  }
  char buffer[PIPE_BYTES];
  setvbuf(in, buffer, _IOFBF, sizeof buffer);
  vertex_table table = {0};
  const int status = collect(in, &table, m);
  free(table.slots);
  fclose(in);
  return status;
}

static int take_outcome(mesh *m, const outcome *result, int signal) {
  if (signal == SIGINT) return TB_INTERRUPTED;
  if (signal == SIGKILL) return refuse(m, "could not be read: the reader was killed, perhaps for lack of memory");
  if (!result->finished)
    return refuse(m, "may be damaged: the reader %s on it", signal == SIGXCPU ? "hung" : "crashed");
  if (result->status == TB_FAILED) return refuse(m, "%s", result->reason);
  TB_TRY(result->status);
  m->rounding = result->rounding;
  m->self_touching = result->self_touching;
  return m->face_count ? TB_OK : refuse(m, "has no faces, and points or lines bound no solid");
}

static int run_child(mesh *m, outcome *result) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return refuse(m, "cannot be read: %s", strerror(errno));
  const pid_t child = fork();
  if (child == 0) {
    close(ends[0]);
    read_in_child(m->path, ends[1], result);
  }
  const int problem = errno;
  close(ends[1]);
  if (child < 0) {
    close(ends[0]);
    return refuse(m, "cannot be read: no process can be started: %s", strerror(problem));
  }
  const int status = collect_and_close(ends[0], m);
  if (status != TB_OK) kill(child, SIGKILL);
  int ending = 0;
  while (waitpid(child, &ending, 0) < 0 && errno == EINTR) continue;
  return status != TB_OK ? status : take_outcome(m, result, WIFSIGNALED(ending) ? WTERMSIG(ending) : 0);
}

int read_mesh(mesh *m) {
  outcome *result = mmap(NULL, sizeof *result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (result == MAP_FAILED) return TB_NO_MEMORY;
  const int status = run_child(m, result);
  munmap(result, sizeof *result);
  if (status == TB_INTERRUPTED) snprintf(m->solid->message, TB_MESSAGE, "interrupted");
  return status;
}

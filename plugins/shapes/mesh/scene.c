/* Files that hold a scene, through Assimp. */
#include "formats.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/scene.h>
#include <dlfcn.h>
#include <float.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define CALL(function, ...) ((__typeof__(function) *)dlsym(assimp, #function))(__VA_ARGS__)

static void lower_limit(int resource, rlim_t most) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) == 0 && most < limit.rlim_cur)
    setrlimit(resource, &(struct rlimit){most, limit.rlim_max});
}

/* Many times what a sound file needs. A damaged count can ask for all the memory there is. */
static void limit_resources(const reader *r, size_t bytes) {
  FILE *sizes = fopen("/proc/self/statm", "r");
  char pages[32];
  if (!sizes || !fgets(pages, sizeof pages, sizes)) give_up(r, "cannot be read without /proc");
  fclose(sizes);
  lower_limit(RLIMIT_CPU, 20 + bytes / 500000);
  lower_limit(RLIMIT_AS, strtoull(pages, NULL, 10) * sysconf(_SC_PAGESIZE) + (1 << 30) + 200 * (rlim_t)bytes);
}

/* Of a part that it cannot find, Assimp only makes a note, and returns the rest. */
static void watch_log(const char *note, char *r) {
  static const char *const losses[] = {"Unable to find geometry", "Unable to resolve reference to instanced node"};
  for (size_t i = 0; i < TB_LENGTH(losses); i++)
    if (strstr(note, losses[i])) give_up((reader *)r, "lacks one of its parts: %.200s", strstr(note, losses[i]));
}

static const struct aiScene *ask_assimp(reader *r, const char *extension, size_t unpacked) {
  void *assimp = dlopen(ASSIMP_LIBRARY, RTLD_LAZY);
  if (!assimp) give_up(r, "cannot be read without Assimp, which the package libassimp-dev installs: %s", dlerror());
  limit_resources(r, r->size + unpacked);
  struct aiPropertyStore *options = CALL(aiCreatePropertyStore, );
  CALL(aiSetImportPropertyInteger, options, AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, 1);
  CALL(aiSetImportPropertyInteger, options, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
  CALL(aiAttachLogStream, &(struct aiLogStream){watch_log, (char *)r});
  const struct aiScene *scene = CALL(aiImportFileFromMemoryWithProperties, r->bytes, r->size, 0, extension, options);
  if (scene) return scene;
  const char *error = CALL(aiGetErrorString, );
  if (strstr(error, "bad_alloc")) give_up(r, "is damaged or too large: Assimp ran out of memory");
  give_up(r, "is damaged, or of a kind that Assimp cannot read: %s", error);
}

static size_t write_part(const reader *r, const struct aiMesh *part) {
  indexed polygon = {0};
  size_t faces = 0;
  for (const struct aiFace *f = part->mFaces; f < part->mFaces + part->mNumFaces; f++, polygon.vertex_count = 0) {
    for (unsigned k = 0; k < f->mNumIndices; k++) {
      if (f->mIndices[k] >= part->mNumVertices) give_up(r, "is damaged: a face names a vertex that it lacks");
      const struct aiVector3D v = part->mVertices[f->mIndices[k]];
      add_vertex(r, &polygon, (tb_vec){v.x, v.y, v.z});
    }
    write_polygon(r, polygon.vertices, polygon.vertex_count);
    faces += f->mNumIndices >= 3;
  }
  free(polygon.vertices);
  return faces;
}

/* Assimp would apply the nodes' transforms in single precision. */
static size_t write_node(reader r, const struct aiScene *scene, const struct aiNode *node) {
  const struct aiMatrix4x4 m = node->mTransformation;
  r.offset = tb_add(r.offset, tb_apply(r.matrix, (tb_vec){m.a4, m.b4, m.c4}));
  r.matrix = tb_compose(r.matrix, (tb_mat){{m.a1, m.a2, m.a3}, {m.b1, m.b2, m.b3}, {m.c1, m.c2, m.c3}});
  size_t faces = 0;
  for (unsigned i = 0; i < node->mNumMeshes; i++) faces += write_part(&r, scene->mMeshes[node->mMeshes[i]]);
  for (unsigned i = 0; i < node->mNumChildren; i++) faces += write_node(r, scene, node->mChildren[i]);
  return faces;
}

size_t read_scene(reader *r, const char *extension, double unit, size_t unpacked) {
  const struct aiScene *scene = ask_assimp(r, extension, unpacked);
  r->placed = true;
  r->matrix = tb_scale_mat(unit, r->matrix);
  r->epsilon = FLT_EPSILON;
  return scene->mRootNode ? write_node(*r, scene, scene->mRootNode) : 0;
}

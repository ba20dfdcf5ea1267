/* Each reader writes the polygons of a file that has been loaded, or gives up.
 *
 * STL, OBJ and PLY are read here, since Assimp passes over what it doesn't understand in them: it takes "1.5x3" for
 * 1.5, drops a vertex written ".5", and makes up the end of a file that was cut short. Scenes are left to it. */
#ifndef TUMBLE_MESH_FORMATS_H
#define TUMBLE_MESH_FORMATS_H

#include "child.h"

void read_stl(reader *r);
void read_obj(reader *r);
void read_ply(reader *r);
void read_gltf(reader *r);
void read_collada(reader *r);
void read_3mf(reader *r);

/* Has Assimp read the file as the format with that extension, and writes its faces, with their lengths times `unit`.
 * `unpacked` is how many more bytes the file refers to or unpacks to. Returns the number of faces. */
size_t read_scene(reader *r, const char *extension, double unit, size_t unpacked);

#endif

/* Assimp checks glTF itself, but would try its other readers on a file that is none. */
#include "screen.h"

void screen_gltf(document *file) {
  if (begins(file, "glTF")) {
    if (file->size < 12 || unsigned_at(file->bytes + 8, 4, false) > file->size) give_up(file->outcome, "is cut short");
    return;
  }
  decode(file);
  if (file->bytes[strspn(file->bytes, " \t\r\n")] != '{') give_up(file->outcome, "is not glTF");
}

/* Opens plugin files. Nothing is ever unloaded, since a world, a shape or a snapshot may still point into it. */
#ifndef CORE_PLUGIN_FILE_H
#define CORE_PLUGIN_FILE_H

#include <stdbool.h>
#include <tumble/plugin.h>

/* NULL, with a message, for a file that is damaged, foreign or of another ABI version.
 *
 * dlopen returns the old code for a path that it has seen, and a mapped file that is overwritten kills the process.
 * So what runs is a private copy, unless the file is opened `in_place`. The same bytes give the same plugin. */
const tb_plugin *tb_open_plugin(const char *path, bool in_place, char *message);

#endif

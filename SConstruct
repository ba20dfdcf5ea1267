"""Builds build/tumble and build/plugins/*.so.

scons               the program and its plugins
scons sanitize=1    the same under ASan and UBSan, in build/sanitize/
scons strict=1      with warnings as errors
"""

import os

from SCons.Script import ARGUMENTS, Default, Environment, Glob, SConsignFile, SetOption, VariantDir

sanitize = ARGUMENTS.get("sanitize") == "1"
out = "build/sanitize" if sanitize else "build"

SetOption("num_jobs", os.cpu_count())
SConsignFile(f"{out}/signatures")
VariantDir(f"{out}/objects", ".", duplicate=False)

env = Environment(ENV=os.environ, CC=os.environ.get("CC", "cc"), tools=["default", "kernels"], toolpath=["host/scons"])
env.Append(CCFLAGS=["-Wall", "-Wextra", "-Wshadow", "-Wno-unused-parameter", "-Wno-missing-field-initializers"])
env.Append(CPPPATH=["#host/include"])
env["SHCCCOMSTR"] = "compile $TARGET"
env["LINKCOMSTR"] = env["SHLINKCOMSTR"] = "link    $TARGET"
if ARGUMENTS.get("strict") == "1":
    env.Append(CCFLAGS=["-Werror"])
if sanitize:
    checks = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    env.Append(CCFLAGS=["-O1", "-g1", *checks], LINKFLAGS=checks)


def sources(pattern):
    return Glob(f"{out}/objects/{pattern}")


host = env.Clone()
host.ParseConfig("pkg-config --cflags --libs lua5.4 jansson")
host.Append(CPPPATH=["#host"], CPPDEFINES=["_GNU_SOURCE"], CCFLAGS=["-fopenmp"], LINKFLAGS=["-fopenmp"])
host.Append(LIBS=["dl", "m"])
library = host.SharedObject(sources("host/core/*.c") + sources("host/lua/*.c"))
scripts = os.path.relpath("scripts", out)
main = host.SharedObject(sources("host/main.c"), CPPDEFINES=host["CPPDEFINES"] + [("TB_SCRIPTS", f'\\"{scripts}\\"')])
Default(host.Program(f"{out}/tumble", main + library))

for kind, kernels in {"integrators": True, "forces": True, "shapes": False}.items():
    for source in sources(f"plugins/{kind}/*.c"):
        name = os.path.splitext(source.name)[0]
        Default(env.Plugin(f"{out}/plugins/{name}", [source], kernels=kernels))

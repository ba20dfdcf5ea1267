"""An SCons tool that builds a plugin, with its kernels compiled once for each instruction set."""

import os
import platform

AVX2 = ["-mavx2", "-mfma"]
INSTRUCTION_SETS = {"avx2": AVX2, "avx512": AVX2 + ["-mavx512f", "-mavx512dq", "-mavx512vl"]}


def plugin(env, target, sources, kernels=True, **overrides):
    """Builds TARGET.so. Without `kernels`, as for shapes and the scalar interface, the baseline is all there is."""
    env = env.Clone(**overrides)
    env.Append(LIBS=["m"], SHLINKFLAGS=["-Wl,--no-undefined"])
    sets = INSTRUCTION_SETS if kernels and platform.machine() == "x86_64" else {}
    objects = env.SharedObject(sources)
    for source in env.arg2nodes(sources):
        stem = os.path.splitext(source.abspath)[0]
        for name, flags in sets.items():
            objects += env.SharedObject(f"{stem}-{name}.os", source, CCFLAGS=env["CCFLAGS"] + flags + [f"-DTB_ISA={name}"])
    return env.SharedLibrary(target, objects, SHLIBPREFIX="")


def generate(env):
    # tumble/lanes.h fuses products itself, which is why contraction is off.
    env.Append(CFLAGS=["-std=c17"], CCFLAGS=["-O2", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden"])
    env.AddMethod(plugin, "Plugin")


def exists(env):
    return True

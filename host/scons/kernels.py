"""An SCons tool that builds a plugin, with its kernels compiled once for each instruction set.

A build is tuned for the processor that makes it. Kernels for older ones are compiled quickly, and those that it can't
run are left out. `simd=all` tunes them all.
"""

import os
import platform
import subprocess

from SCons.Errors import UserError
from SCons.Script import ARGUMENTS

AVX2 = ["-mavx2", "-mfma"]
INSTRUCTION_SETS = {
    # Under its generic tuning GCC copies a struct of vectors in halves, and the next load of a whole one stalls.
    "avx2": AVX2 + ["-mtune=icelake-server"],
    "avx512": AVX2 + ["-mavx512f", "-mavx512dq", "-mavx512vl"],
}
# For a set that is not the widest. Beside AVX-512, AVX2 still steps batches of a few bodies, and is tuned for those.
# Without inlining GCC warns falsely of unset fields; the other sets give the true warnings.
SPARE = {"baseline": ["-DTB_SPARE", "-DTB_FALLBACK", "-O1", "-w"], "avx2": ["-DTB_SPARE"]}
GCC_KERNELS = [
    # Interleaving a step's independent chains is worth a sixth of RK4's time. Clang does it unasked.
    "-fschedule-insns",
    "-fsched-pressure",
    # This pass is slow on a kernel's long loops, and makes them no faster.
    "-fno-predictive-commoning",
]
WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Wno-unused-parameter", "-Wno-missing-field-initializers"]


def plugin(env, target, sources, kernels=True, **overrides):
    """Builds TARGET.so. The first source holds the kernels; a shape and the scalar interface have none."""
    env = env.Clone(**overrides)
    env.Append(LIBS=["m"], SHLINKFLAGS=["-Wl,--no-undefined"])
    if not kernels or platform.machine() != "x86_64":
        return env.SharedLibrary(target, env.SharedObject(sources), SHLIBPREFIX="")
    source, *others = env.arg2nodes(sources)
    stem = os.path.splitext(source.name)[0]
    sets = env["KERNEL_SETS"]
    # Methods that take joints one at a time use a joint's baseline kernel on any processor.
    baseline = [] if "tumble/joint.h" in source.srcnode().get_text_contents() else sets["baseline"]
    # A further source that sets one lane holds kernels too, which gain by fused products alone.
    narrow = [other for other in others if "#define TB_LANES 1" in other.srcnode().get_text_contents()]
    objects = env.SharedObject([source, *narrow], CCFLAGS=env["CCFLAGS"] + baseline)
    objects += env.SharedObject([other for other in others if other not in narrow])
    for name in list(sets)[1:]:
        flags = [*INSTRUCTION_SETS[name], *env["KERNEL_FLAGS"], *sets[name], f"-DTB_ISA={name}"]
        version = source.dir.File(f"{stem}-{name}.os")
        objects += env.SharedObject(version, source, CCFLAGS=env["CCFLAGS"] + flags)
    for other in narrow if "avx2" in sets else []:
        flags = [*INSTRUCTION_SETS["avx2"], "-fno-tree-vectorize", "-DTB_ISA=avx2"]
        version = other.dir.File(f"{os.path.splitext(other.name)[0]}-avx2.os")
        objects += env.SharedObject(version, other, CCFLAGS=env["CCFLAGS"] + flags)
    return env.SharedLibrary(target, objects, SHLIBPREFIX="")


def kernel_sets(env):
    """The instruction sets to compile for, each with the flags that spare the time of tuning it."""
    names = ["baseline", *INSTRUCTION_SETS]
    asked = ARGUMENTS.get("simd", "native")
    if asked not in ["native", "all"]:
        raise UserError(f"simd is '{asked}', not native or all")
    if asked == "all":
        return {name: [] for name in names}
    macros = subprocess.getoutput(env.subst("$CC -march=native -dM -E -x c /dev/null"))
    widest = "avx512" if "__AVX512VL__" in macros else "avx2" if "__AVX2__" in macros else "baseline"
    return {**{name: SPARE[name] for name in names[: names.index(widest)]}, widest: []}


def generate(env):
    env.Replace(CC=os.environ.get("CC", "cc"), CXX=os.environ.get("CXX", "c++"))
    env.Append(CFLAGS=["-std=c17"], CXXFLAGS=["-std=c++20"], CCFLAGS=WARNINGS)
    # tumble/lanes.h fuses products itself, which is why contraction is off.
    env.Append(CCFLAGS=["-O2", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden"])
    clang = "clang" in subprocess.getoutput(env.subst("$CC --version"))
    env["KERNEL_FLAGS"] = [] if clang else GCC_KERNELS
    env["KERNEL_SETS"] = kernel_sets(env)
    env["CCCOMSTR"] = env["CXXCOMSTR"] = env["SHCCCOMSTR"] = env["SHCXXCOMSTR"] = "compile $TARGET"
    env["LINKCOMSTR"] = env["SHLINKCOMSTR"] = "link    $TARGET"
    env.AddMethod(plugin, "Plugin")


def exists(env):
    return True

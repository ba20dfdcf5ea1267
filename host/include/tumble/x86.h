/* The few x86 instructions that GCC's vector extension cannot express: TB_X86(max) is _mm256_max_pd, or its like for
 * the width of tb_real. Part of tumble/lanes.h.
 *
 * GCC takes longer to read <immintrin.h> than to compile most kernels, so there these call its built-ins. */
#ifndef TUMBLE_X86_H
#define TUMBLE_X86_H

#if TB_LANES == 2
#include <emmintrin.h>
#define TB_X86(operation) _mm_##operation##_pd

#elif defined(__clang__)
#include <immintrin.h>
#if TB_LANES == 8
#define TB_X86(operation) _mm512_##operation##_pd
#define _mm512_movemask_pd(x) _mm512_movepi64_mask((__m512i)(x)) /* NOLINT(bugprone-reserved-identifier) */
#else
#define TB_X86(operation) _mm256_##operation##_pd
#endif

#elif TB_LANES == 8
#define TB_X86(operation) tb_x86_##operation
#define TB_UNMASKED 0xff, 4 /* every lane, in the current rounding mode */
#define tb_x86_fmadd(a, b, c) __builtin_ia32_vfmaddpd512_mask(a, b, c, TB_UNMASKED)
#define tb_x86_fnmadd(a, b, c) __builtin_ia32_vfnmaddpd512_mask(a, b, c, TB_UNMASKED)
#define tb_x86_sqrt(x) __builtin_ia32_sqrtpd512_mask(x, x, TB_UNMASKED)
#define tb_x86_max(a, b) __builtin_ia32_maxpd512_mask(a, b, a, TB_UNMASKED)
#define tb_x86_min(a, b) __builtin_ia32_minpd512_mask(a, b, a, TB_UNMASKED)
#define tb_x86_movemask(x) __builtin_ia32_cvtq2mask512((long long __attribute__((vector_size(64))))(x))

#else
#define TB_X86(operation) tb_x86_##operation
#define tb_x86_fmadd __builtin_ia32_vfmaddpd256
#define tb_x86_fnmadd __builtin_ia32_vfnmaddpd256
#define tb_x86_sqrt __builtin_ia32_sqrtpd256
#define tb_x86_max __builtin_ia32_maxpd256
#define tb_x86_min __builtin_ia32_minpd256
#define tb_x86_movemask __builtin_ia32_movmskpd256
#endif

#endif

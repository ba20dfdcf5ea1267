/* tb_real: one number for each of several bodies, as wide as the instruction set being compiled for.
 *
 * In a file that starts with tumble/method.h or tumble/force.h it is a GCC vector, on which + - * / and comparisons
 * work lane by lane. Anywhere else it is a plain double, so the same maths serves shapes and the host.
 *
 * Products are fused only where tb_fma says so (the build passes -ffp-contract=off). The compiler then has no choice
 * to make, and a body gets the same bits from AVX2 as from AVX-512, however a kernel was inlined. */
#ifndef TUMBLE_LANES_H
#define TUMBLE_LANES_H

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "plugin.h"

#ifndef TB_LANES
#if !defined(TB_WIDE)
#define TB_LANES 1
#elif defined(__AVX512F__)
#define TB_LANES 8
#elif defined(__AVX2__)
#define TB_LANES 4
#else
#define TB_LANES 2
#endif
#endif

#if TB_LANES > 2 || (TB_LANES == 2 && defined(__SSE2__))
#include "x86.h"
#endif

/* The address sanitizer keeps every variable in memory, so there inlining and unrolling only multiply its checks.
 * TB_FALLBACK is the build's word for kernels that only an older processor than its own would run. */
#if defined(__SANITIZE_ADDRESS__) || defined(TB_FALLBACK)
#define TB_INLINE static inline __attribute__((unused))
#define TB_UNROLL
#else
#define TB_INLINE static inline __attribute__((always_inline, unused))
#define TB_UNROLL _Pragma("GCC unroll 16")
#endif
#define TB_OUTLINE static __attribute__((noinline, unused)) /* for what is long beside the cost of a call */
#define TB_PURE __attribute__((const))                      /* a call is dropped where its result is not used */
#define TB_RARELY(condition) __builtin_expect(condition, 0)
#define TB_LENGTH(array) (sizeof(array) / sizeof *(array))
#define TB_PI 3.14159265358979323846

#if TB_LANES == 1
typedef double tb_real;
typedef int64_t tb_mask;
#define TB_LANE(real, k) (real)
#else
typedef double tb_real __attribute__((vector_size(8 * TB_LANES)));
typedef int64_t tb_mask __attribute__((vector_size(8 * TB_LANES))); /* what a comparison gives; combine with & and | */
#define TB_LANE(real, k) ((real)[k])
#endif

/* A tb_real as it is, or a plain number in every lane. */
#define TB_REAL(x) ((x) - (tb_real){0})

/* a b + c, and c - a b */
#if TB_LANES > 2 && defined(__FMA__)
TB_INLINE tb_real tb_fma(tb_real a, tb_real b, tb_real c) { return TB_X86(fmadd)(a, b, c); }
TB_INLINE tb_real tb_fnma(tb_real a, tb_real b, tb_real c) { return TB_X86(fnmadd)(a, b, c); }
#elif TB_LANES == 1 && defined(TB_ISA)
TB_INLINE tb_real tb_fma(tb_real a, tb_real b, tb_real c) { return __builtin_fma(a, b, c); }
TB_INLINE tb_real tb_fnma(tb_real a, tb_real b, tb_real c) { return __builtin_fma(-a, b, c); }
#else
TB_INLINE tb_real tb_fma(tb_real a, tb_real b, tb_real c) { return a * b + c; }
TB_INLINE tb_real tb_fnma(tb_real a, tb_real b, tb_real c) { return c - a * b; }
#endif
#define tb_fma(a, b, c) tb_fma(TB_REAL(a), TB_REAL(b), TB_REAL(c))
#define tb_fnma(a, b, c) tb_fnma(TB_REAL(a), TB_REAL(b), TB_REAL(c))

/* What rounding takes from the product a b, exactly. Without a fused operation each factor is split into halves whose
 * products are exact (Dekker, Numer. Math. 18, 1971). */
TB_INLINE tb_real tb_product_error(tb_real a, tb_real b) {
#if TB_LANES > 2 && defined(__FMA__)
  return tb_fma(a, b, -(a * b));
#else
  const tb_real big_a = (0x1p27 + 1) * a, a1 = big_a - (big_a - a), a2 = a - a1;
  const tb_real big_b = (0x1p27 + 1) * b, b1 = big_b - (big_b - b), b2 = b - b1;
  return ((a1 * b1 - a * b) + a1 * b2 + a2 * b1) + a2 * b2;
#endif
}

TB_INLINE tb_real tb_select(tb_mask where, tb_real then, tb_real otherwise) {
#if TB_LANES == 1
  return where ? then : otherwise;
#else
  return (tb_real)((where & (tb_mask)then) | (~where & (tb_mask)otherwise));
#endif
}
#define tb_select(where, then, otherwise) tb_select(where, TB_REAL(then), TB_REAL(otherwise))

TB_INLINE tb_mask tb_not(tb_mask mask) { return mask == 0; }

TB_INLINE bool tb_any(tb_mask mask) {
#ifdef TB_X86
  return TB_X86(movemask)((tb_real)mask);
#else
  int64_t any = 0;
  for (int k = 0; k < TB_LANES; k++) any |= TB_LANE(mask, k);
  return any;
#endif
}

TB_INLINE tb_real tb_sqrt(tb_real x) {
#ifdef TB_X86
  return TB_X86(sqrt)(x);
#else
  for (int k = 0; k < TB_LANES; k++) TB_LANE(x, k) = sqrt(TB_LANE(x, k));
  return x;
#endif
}

TB_INLINE tb_real tb_abs(tb_real x) {
#if TB_LANES == 1
  return fabs(x);
#else
  return (tb_real)((tb_mask)x & INT64_MAX);
#endif
}

/* Both give b where either is NaN. */
#ifdef TB_X86
TB_INLINE tb_real tb_max(tb_real a, tb_real b) { return TB_X86(max)(a, b); }
TB_INLINE tb_real tb_min(tb_real a, tb_real b) { return TB_X86(min)(a, b); }
#else
TB_INLINE tb_real tb_max(tb_real a, tb_real b) { return tb_select(a > b, a, b); }
TB_INLINE tb_real tb_min(tb_real a, tb_real b) { return tb_select(a < b, a, b); }
#endif

/* The power of two that brings a positive x between 1 and 2. Multiplying by it rounds nothing. */
TB_INLINE tb_real tb_unit_scale(tb_real x) {
  const int64_t exponent = INT64_C(0x7ff) << 52, largest = INT64_C(0x7fe) << 52;
  union {
    tb_real real;
    tb_mask bits;
  } as = {tb_min(TB_REAL(0x1p1022), x)};
  as.bits = largest - (as.bits & exponent);
  return as.real;
}

/* The nearest whole number. Doubles from 2^52 on are whole already, and adding 2^52 rounds the others. */
TB_INLINE tb_real tb_round(tb_real x) {
  const tb_real shift = tb_select(x < 0, -0x1p52, 0x1p52);
  return tb_select(tb_abs(x) < 0x1p52, (x + shift) - shift, x);
}

/* The lanes whose number is below `count`. */
TB_INLINE tb_mask tb_first_lanes(size_t count) {
  static const double numbers[TB_BLOCK] = {0, 1, 2, 3, 4, 5, 6, 7};
  tb_real lanes;
  memcpy(&lanes, numbers, sizeof lanes);
  return lanes < (double)(int64_t)count;
}

/* Lane k of the result is lane k + count of x, counted round the end. */
TB_INLINE tb_real tb_roll(tb_real x, size_t count) {
#if TB_LANES == 8 && !defined(__clang__)
  return __builtin_shuffle(x, (tb_mask){0, 1, 2, 3, 4, 5, 6, 7} + (int64_t)count);
#elif TB_LANES == 8
  return _mm512_permutexvar_pd((__m512i)((tb_mask){0, 1, 2, 3, 4, 5, 6, 7} + (int64_t)count), x);
#elif TB_LANES == 4
  typedef float halves __attribute__((vector_size(32)));
  typedef int places __attribute__((vector_size(32)));
  return (tb_real)__builtin_ia32_permvarsf256((halves)x, (places){0, 1, 2, 3, 4, 5, 6, 7} + 2 * (int)count);
#else
  tb_real rolled = x;
  for (size_t k = 0; k < TB_LANES; k++) TB_LANE(rolled, k) = TB_LANE(x, (k + count) % TB_LANES);
  return rolled;
#endif
}

/* Row 0 of body number `body`. Its row r is TB_BLOCK * r doubles further on. */
TB_INLINE double *tb_at(tb_blocks blocks, size_t body) {
  return (double *)(blocks.rows + body / TB_BLOCK * blocks.stride) + body % TB_BLOCK;
}

TB_INLINE tb_real tb_get(const double *at, size_t row) {
  tb_real x;
  memcpy(&x, at + row * TB_BLOCK, sizeof x);
  return x;
}

/* Stores as a tb_real, where memcpy would make the compiler reload every pointer afterwards. */
TB_INLINE void tb_put(double *at, size_t row, tb_real x) { *(tb_real *)(at + row * TB_BLOCK) = x; }

/* TB_VERSIONED(name) is this compilation's version of a kernel, and TB_VERSIONS(name) lists all three for a
 * descriptor. They are weak, so a version that was not compiled is NULL. */
#define TB_JOIN(a, b) TB_JOIN_NOW(a, b)
#define TB_JOIN_NOW(a, b) a##_##b
#ifdef TB_ISA
#define TB_VERSIONED(name) TB_JOIN(name, TB_ISA)
#else
#define TB_VERSIONED(name) name##_baseline
#endif
#define TB_VERSIONS(name)                                                                                              \
  { name##_baseline, name##_avx2, name##_avx512 }
#define TB_DECLARE_VERSIONS(result, name, parameter)                                                                   \
  __attribute__((weak, visibility("hidden"))) result name##_baseline(parameter), name##_avx2(parameter),               \
      name##_avx512(parameter)

#endif

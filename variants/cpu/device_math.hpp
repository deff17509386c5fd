#pragma once

// CUDA's functions that the C library lacks. The fast intrinsics become the exact functions.

#include <math.h> // NOLINT(modernize-deprecated-headers): the overloads must be global, as in CUDA

namespace callcost {

template <typename To, typename From> To same_bits(From from) {
  return __builtin_bit_cast(To, from);
}

// Whole half turns come off exactly, so that the zeros are exact.
inline double sine_of_half_turns(double half_turns) {
  const double whole = rint(half_turns);
  return sin(M_PI * (half_turns - whole)) * (fmod(whole, 2) == 0 ? 1 : -1);
}

inline double cosine_of_half_turns(double half_turns) {
  return sine_of_half_turns(0.5 - fabs(remainder(half_turns, 2)));
}

} // namespace callcost

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the names are CUDA's.

// Macros, since one release or another of glibc declares these names itself.
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define rsqrt callcost_rsqrt
#define rsqrtf callcost_rsqrtf
#define sinpi callcost_sinpi
#define sinpif callcost_sinpif
#define cospi callcost_cospi
#define cospif callcost_cospif

#define CALLCOST_FOR_REAL(Real, suffix)                                                            \
  inline Real callcost_rsqrt##suffix(Real x) { return 1 / sqrt(x); }                               \
  inline Real callcost_sinpi##suffix(Real x) { return Real(callcost::sine_of_half_turns(x)); }     \
  inline Real callcost_cospi##suffix(Real x) { return Real(callcost::cosine_of_half_turns(x)); }   \
  inline Real normcdf##suffix(Real x) { return erfc(-x * Real(M_SQRT1_2)) / 2; }                   \
  inline Real rcbrt##suffix(Real x) { return 1 / cbrt(x); }                                        \
  inline Real rhypot##suffix(Real x, Real y) { return 1 / hypot(x, y); }                           \
  inline Real norm3d##suffix(Real x, Real y, Real z) { return std::hypot(x, y, z); }               \
  inline Real rnorm3d##suffix(Real x, Real y, Real z) { return 1 / std::hypot(x, y, z); }
CALLCOST_FOR_REAL(double, )
CALLCOST_FOR_REAL(float, )
CALLCOST_FOR_REAL(float, f)

template <typename Real> void sincospi(double x, Real* sine, Real* cosine) {
  *sine = Real(sinpi(x));
  *cosine = Real(cospi(x));
}
inline void sincospif(float x, float* sine, float* cosine) { sincospi(x, sine, cosine); }
inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }

// Each is one instruction on a GPU, and prefers a number to NaN. From the C library, fmin and fmax
// would be calls of their own.
template <typename A, typename B> auto min(A a, B b) -> decltype(a + b) {
  return a < b || b != b ? a : b; // NOLINT(misc-redundant-expression)
}
template <typename A, typename B> auto max(A a, B b) -> decltype(a + b) {
  return a > b || b != b ? a : b; // NOLINT(misc-redundant-expression)
}

#define CALLCOST_INLINE_LIBM(Real, name, choose)                                                   \
  extern "C" [[gnu::gnu_inline, gnu::always_inline]] inline Real name(Real a, Real b) noexcept {   \
    return choose(a, b);                                                                           \
  }
CALLCOST_INLINE_LIBM(float, fminf, min)
CALLCOST_INLINE_LIBM(float, fmaxf, max)
CALLCOST_INLINE_LIBM(double, fmin, min)
CALLCOST_INLINE_LIBM(double, fmax, max)

inline float __fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return min(max(x, 0), 1); }
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __fsqrt_rn(float x) { return sqrtf(x); }

inline int __float_as_int(float x) { return callcost::same_bits<int>(x); }
inline unsigned __float_as_uint(float x) { return callcost::same_bits<unsigned>(x); }
inline float __int_as_float(int x) { return callcost::same_bits<float>(x); }
inline float __uint_as_float(unsigned x) { return callcost::same_bits<float>(x); }
inline long long __double_as_longlong(double x) { return callcost::same_bits<long long>(x); }
inline double __longlong_as_double(long long x) { return callcost::same_bits<double>(x); }
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
  return callcost::same_bits<double>(static_cast<unsigned long long>(high) << 32 | unsigned(low));
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(unsigned(x)); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline unsigned __umulhi(unsigned x, unsigned y) {
  return unsigned(static_cast<unsigned long long>(x) * y >> 32);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

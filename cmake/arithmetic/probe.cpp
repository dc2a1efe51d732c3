// Prints each liberty that the compiler takes with floating-point arithmetic, one to a line.
#include <cmath>
#include <cstdio>
#include <limits>

#if defined(__x86_64__) && !defined(__NVCOMPILER)
#define WITH_FMA [[gnu::target("fma")]]
#define HAS_FMA __builtin_cpu_supports("fma")
#else
#define WITH_FMA
#define HAS_FMA true
#endif

namespace {

double unknown(double value) {
  const volatile double hidden = value;
  return hidden;
}

// The kernel is built with FMA instructions even where the rest is not.
WITH_FMA [[gnu::noinline]] double multiply_add(double a, double b, double c) { return a * b + c; }

[[gnu::noinline]] double sum(const double* terms, int count) {
  double total = 0;
  for (int index = 0; index < count; ++index) total += terms[index];
  return total;
}

}  // namespace

int main() {
  if (HAS_FMA && multiply_add(unknown(1 + 0x1p-30), unknown(1 - 0x1p-30), unknown(-1)) != 0) {
    std::puts("a multiply and an add are fused");
  }

  const double large = unknown(0x1p60);
  double terms[64];
  for (double& term : terms) term = unknown(100);
  terms[0] = large;
  if (unknown((unknown(1) + large) - large) != 0 ||
      unknown(sum(terms, static_cast<int>(unknown(64)))) != large) {
    std::puts("sums are reordered");
  }
  if (unknown(unknown(5) / 3) != unknown(5) / unknown(3)) std::puts("divisions are approximated");

  const double nan = unknown(0) / unknown(0);
  if (!std::isnan(nan) || std::isfinite(nan) || nan == nan) std::puts("a NaN goes unseen");
  if (unknown(unknown(std::numeric_limits<double>::min()) / 4) == 0) {
    std::puts("tiny numbers are flushed to zero");
  }
}

#include "recorder/diff/incidental.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "recorder/diff/contrast.hpp"

namespace selvage::diff {
namespace {

constexpr double nanosecond = 1e-9;
constexpr std::size_t most_remembered = 8;
constexpr int most_searches = 2000;
constexpr int largest_divisor = 1024;

// How far from a whole number of nanoseconds rounding may leave a time. The more forms of a value
// are tried, the closer it must be.
constexpr double plain_slack = 2e-3;
constexpr double derived_slack = 5e-5;

bool is_multiple(double value, double unit, double slack = 0) {
  return std::abs(value / unit - std::round(value / unit)) <= slack;
}

// How unlike a time is to a number that someone would type.
enum class Digits { none, few, some, microseconds, ticks };

// Readings that are large as doubles are rounded to their last place, `unit`, which they all share.
// Their difference, or a sum of such, lies within so many units of a whole number of nanoseconds.
Digits digits_of_rounded(double time, double unit, double units, bool plain) {
  if (time >= unit * 0x1p48 || !is_multiple(time, unit, plain ? 0 : 0x1p-51 * time / unit) ||
      !is_multiple(time, nanosecond, units * unit / nanosecond))
    return Digits::none;
  if (is_multiple(time, 0x1p16 * unit, 1e-9)) return Digits::few;
  return time < 16 * unit || is_multiple(time, 64 * unit, 1e-4) ? Digits::some : Digits::ticks;
}

Digits digits_of(double time, const journal::Header& header, bool plain) {
  if (is_multiple(time, nanosecond, plain ? plain_slack : derived_slack) &&
      (time == 0 || time > nanosecond / 2)) {
    const auto ticks = static_cast<std::int64_t>(std::round(time / nanosecond));
    if (ticks % 100000 == 0 || is_multiple(time, 0x1p-16)) return Digits::few;
    if (ticks % 1000 != 0) return ticks % 100 != 0 || ticks > 10000 ? Digits::ticks : Digits::some;
    return ticks > 100000 ? Digits::microseconds : Digits::some;
  }
  for (const std::int64_t origin : {header.start, header.uptime}) {
    if (origin <= 0) continue;
    const double unit = std::ldexp(1, std::ilogb(static_cast<double>(origin) * nanosecond) - 52);
    const Digits digits = digits_of_rounded(time, unit, plain ? 256 : 4, plain);
    if (digits != Digits::none) return digits;
  }
  // MPI_Wtime counts from a moment of its own, which may be from a minute to three days ago.
  for (int exponent = -35; exponent >= -46; --exponent) {
    const Digits digits = digits_of_rounded(time, std::ldexp(1, exponent), 4, plain);
    if (digits != Digits::none) return digits;
  }
  return Digits::none;
}

// Of a difference between times: 0 or a power of ten, as a program might add.
bool is_round(double difference) {
  auto ticks = static_cast<std::int64_t>(std::round(std::min(difference, 1e9) / nanosecond));
  while (ticks != 0 && ticks % 10 == 0) ticks /= 10;
  return ticks <= 1;
}

bool are_close(double a, double b) { return std::abs(a - b) <= 1e-12 * std::abs(a) && a != 0; }

bool is_text(std::string_view bytes) {
  return std::all_of(bytes.begin(), bytes.end(),
                     [](char one) { return one == 0 || (one >= ' ' && one <= '~'); });
}

template <class Real>
double share_of_reals(const Event& first, const Event& second) {
  int differing = 0;
  int close = 0;
  for (std::size_t at = 0; at + sizeof(Real) <= first.data.size(); at += sizeof(Real)) {
    if (first.data.compare(at, sizeof(Real), second.data, at, sizeof(Real)) == 0) continue;
    const auto index = static_cast<std::int64_t>(at / sizeof(Real));
    const double a = std::abs(first.values().at<Real>(index));
    const double b = std::abs(second.values().at<Real>(index));
    ++differing;
    const bool text = is_text(std::string_view(first.data).substr(at, sizeof(Real))) &&
                      is_text(std::string_view(second.data).substr(at, sizeof(Real)));
    close += !text && a > 1e-12 && a < 1e12 && b < 4 * a && a < 4 * b ? 1 : 0;
  }
  // Any four bytes may well look like a single.
  return close / std::max<double>(differing, sizeof(Real) == 4 ? 2 : 1);
}

}  // namespace

Likelihood Timings::of_times(Both<double> times, bool plain) const {
  Both<Digits> digits{};
  for (const int run : {0, 1}) {
    const journal::Header& header = headers_[run];
    const double time = times[run];
    const auto is_moment = [&](std::int64_t origin) {
      const double since = time - static_cast<double>(origin) * nanosecond;
      return plain && since > -1 && since < elapsed_[run] && time > 1e4;
    };
    if (is_moment(header.start) || is_moment(header.uptime)) {
      digits[run] = Digits::ticks;
    } else if (time >= 0 && time <= std::min(terms_ * elapsed_[run], 1e8)) {
      digits[run] = digits_of(time, header, plain);
    }
    if (digits[run] == Digits::none) return Likelihood::none;
  }
  const auto [least, most] = std::minmax(digits[0], digits[1]);
  const bool sure = !is_round(std::abs(times[0] - times[1])) &&
                    ((least >= Digits::some && most == Digits::ticks) ||
                     (plain && least == Digits::microseconds));
  // Timers come in company, and then a short one needs less proof.
  return sure || (plain && in_company_ && most > Digits::few) ? Likelihood::sure
                                                              : Likelihood::possible;
}

// A square, milliseconds, a rate, a share of an earlier time, or a mean.
Likelihood Timings::follows_from_times(Both<double> values) {
  const double a = values[0];
  const double b = values[1];
  // What has few bits is a multiple of any tick, so it can only go along with other timers. An
  // exact mean has few too, but more than a single has.
  const int zeros =
      std::countr_zero(std::bit_cast<std::uint64_t>(a) | std::bit_cast<std::uint64_t>(b));
  const Likelihood found =
      zeros > (in_company_ ? 28 : 20) ? Likelihood::possible : Likelihood::sure;
  const Likelihood as_last_mean = of_times({a * divisor_, b * divisor_}, false);
  for (const Likelihood one : {as_last_mean, of_times({std::sqrt(a), std::sqrt(b)}, false),
                               of_times({a / 1e3, b / 1e3}, false)}) {
    if (one == Likelihood::sure) return found;
  }
  for (const auto& [s, t] : latest_) {
    const auto is_share = [&](double x, double y) {
      return x > 1e-4 && y > 1e-4 && !is_multiple(a, 1e-3, 1e-6) &&
             of_times({x, y}, false) != Likelihood::none;
    };
    if (are_close(a * s, b * t) || are_close(a * t, b * s) || are_close(a * t * t, b * s * s) ||
        is_share(a * s, b * t) || is_share(a * s / 100, b * t / 100))
      return found;
  }
  if (searches_ == most_searches) return as_last_mean;
  ++searches_;
  for (int divisor = 2; divisor <= largest_divisor; ++divisor) {
    for (const double factor : {1.0 * divisor, 1e3 * divisor}) {
      if (of_times({a * factor, b * factor}, false) != Likelihood::sure) continue;
      if (found == Likelihood::sure) divisor_ = factor;
      return found;
    }
  }
  return as_last_mean;
}

Likelihood Timings::of(const Event& first, const Event& second) {
  if (!are_whole_and_alike(first, second) || first.element != Element::real64)
    return Likelihood::none;
  // A processor's time counts from the start of the process, which is before the recorder's.
  constexpr double head_start = 0.1;
  elapsed_ = {static_cast<double>(first.time - headers_[0].start) * nanosecond + head_start,
              static_cast<double>(second.time - headers_[1].start) * nanosecond + head_start};
  terms_ = first.kind == Kind::result ? std::max(headers_[0].size, headers_[1].size) : 1;
  in_company_ = first.index - last_sure_ <= 16;
  Likelihood all = Likelihood::none;
  for (std::int64_t index = 0; index < first.count; ++index) {
    if (!differ_at(first, second, index)) continue;
    const Both<double> values{number_at(first, index), number_at(second, index)};
    Likelihood one = of_times(values, true);
    if (one == Likelihood::sure) {
      last_sure_ = first.index;
      latest_.push_front(values);
      if (latest_.size() > most_remembered) latest_.pop_back();
    } else if (one == Likelihood::none) {
      one = follows_from_times(values);
    }
    if (one == Likelihood::none) return one;
    all = std::max(all, one);
  }
  return all;
}

bool are_addresses(const Event& first, const Event& second) {
  if (!are_whole_and_alike(first, second) || first.element != Element::int64) return false;
  const auto is_address = [](std::uint64_t word) {
    return word >> 40 >= 0x55 && word >> 40 <= 0x7f && word % 4 == 0;
  };
  for (std::int64_t index = 0; index < first.count; ++index) {
    if (differ_at(first, second, index) && !(is_address(first.values().at<std::uint64_t>(index)) &&
                                             is_address(second.values().at<std::uint64_t>(index))))
      return false;
  }
  return true;
}

bool looks_unset(const Event& first, const Event& second) {
  if (!are_whole_and_alike(first, second))
    return first.element == Element::bytes && first.count == second.count;
  if (first.element == Element::bytes)
    return share_of_reals<double>(first, second) < 0.25 &&
           share_of_reals<float>(first, second) < 0.75;
  if (first.element != Element::real64 || first.is_reduction()) return false;
  const auto is_wild = [](double value) {
    return std::isfinite(value) && (std::abs(value) < 1e-100 || std::abs(value) > 1e100);
  };
  std::int64_t differing = 0;
  std::int64_t wild = 0;
  std::int64_t close = 0;
  for (std::int64_t index = 0; index < first.count; ++index) {
    if (!differ_at(first, second, index)) continue;
    const double a = number_at(first, index);
    const double b = number_at(second, index);
    close += std::abs(a - b) < std::abs(a) / 2 && !is_wild(a) ? 1 : 0;
    ++differing;
    wild += (a != 0 && is_wild(a)) || (b != 0 && is_wild(b)) ? 1 : 0;
  }
  // One pair of random words in 8,000 is close by chance.
  return 2 * wild > differing && close <= differing / 20;
}

}  // namespace selvage::diff

#include "recorder/profile/slowdowns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/display/words.hpp"
#include "recorder/diagnose/phrases.hpp"
#include "recorder/profile/call_tree.hpp"
#include "recorder/profile/places.hpp"
#include "recorder/profile/waiting.hpp"

namespace selvage::profile {
namespace {

using namespace diagnose;

// A core's speed changes with its neighbours' load, in jumps, by less than the sudden factor.
constexpr double least_steady_factor = 1.5;
constexpr double least_sudden_factor = 3;
constexpr double least_share = 0.1;
constexpr double least_seconds = 0.02;
constexpr std::size_t most_ranks_sampled = 32;

// The seconds that one place took, and would have taken at its pace in three parts of the run.
struct Pace {
  double seconds = 0;
  double early = 0;
  double middle = 0;
  double late = 0;

  double extra() const { return seconds - early; }
  double factor() const { return late / std::max(early, nanosecond); }
  bool grows() const {
    const double margin = (late - early) / 5;
    const bool steady = middle > early + margin && middle < late - margin;
    return factor() >= (steady ? least_steady_factor : least_sudden_factor);
  }
  bool shrinks() const { return Pace{seconds, late, middle, early}.grows(); }
};

// Noise only adds time, so each pace is the least of a few parts.
Pace pace_of(const Course& course, double seconds) {
  const std::ptrdiff_t parts = std::ssize(course);
  const auto all = static_cast<double>(std::reduce(course.begin(), course.end()));
  if (parts < 8 || all <= 0) return {seconds, seconds, seconds, seconds};
  const std::ptrdiff_t few = parts / 4;
  const auto from = [&](std::ptrdiff_t first) {
    const auto begin = course.begin() + first;
    return seconds * static_cast<double>(*std::min_element(begin, begin + few) * parts) / all;
  };
  return {seconds, from(0), from((parts - few) / 2), from(parts - few)};
}

struct Growth {
  const Rank* rank;
  const Stretch* stretch;  // null for a call
  Pace pace;
};
// By the paths before and after a stretch; a call has its own path twice.
using Places = std::map<std::pair<int, int>, std::vector<Growth>>;

// Work that only moves, to another place or rank, leaves the busiest rank's sum as it was. A core
// that slows down raises that sum too, so the growth must also far outweigh all that shrinks.
Places growing_work(const std::vector<Rank>& ranks, const std::vector<std::vector<double>>& work,
                    double threshold) {
  Places places;
  double busiest_early = 0;
  double busiest_late = 0;
  double grown = 0;
  double shrunk = 0;
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    double early = 0;
    double late = 0;
    for (std::size_t nth = 0; nth < work[i].size(); ++nth) {
      const Stretch& stretch = ranks[i].timings().stretches[nth];
      const Pace pace = pace_of(stretch.course, work[i][nth]);
      early += pace.early;
      late += pace.late;
      if (pace.shrinks()) shrunk += pace.early - pace.late;
      if (!pace.grows() || pace.extra() < threshold) continue;
      grown += pace.late - pace.early;
      places[{ranks[i].path_of(stretch.from), ranks[i].path_of(stretch.to)}].push_back(
          {&ranks[i], &stretch, pace});
    }
    busiest_early = std::max(busiest_early, early);
    busiest_late = std::max(busiest_late, late);
  }
  const bool slower =
      busiest_late - busiest_early >= threshold && grown >= least_sudden_factor * shrunk;
  return slower ? places : Places{};
}

// A call that grows on some ranks alone may only be waiting for the others.
Places growing_calls(const std::vector<Rank>& ranks, double threshold) {
  Places places;
  for (const Rank& rank : ranks) {
    for (const SiteTime& site : rank.timings().sites) {
      const Pace pace = pace_of(site.course, static_cast<double>(site.usual_time) * nanosecond);
      if (site.set_up || !pace.grows() || pace.extra() < threshold) continue;
      std::vector<Growth>& place = places[{rank.path_of(site.site), rank.path_of(site.site)}];
      if (place.empty() || place.back().rank != &rank) place.push_back({&rank, nullptr, pace});
    }
  }
  std::erase_if(places, [&](const auto& place) { return place.second.size() < ranks.size(); });
  return places;
}

// Code of constant cost is sampled evenly over the calls, with its mean half way. If a share of its
// time is growth in proportion to the calls, that mean lies a sixth of the share further on.
std::vector<Frame> growing_code(const std::vector<Growth>& growths, LineFinder& lines) {
  CallTree tree;
  double sampled_extra = 0;
  double samples = 0;
  for (std::size_t i = 0; i < std::min(growths.size(), most_ranks_sampled); ++i) {
    const Stretch& stretch = *growths[i].stretch;
    for (const StackTime& stack : growths[i].rank->timings().stacks) {
      const double progress = (stack.mean_call - static_cast<double>(stretch.first_call)) /
                              static_cast<double>(stretch.last_call - stretch.first_call);
      if (!(progress > 0 && progress < 1)) continue;
      const double extra = 6 * (progress - 0.5) * static_cast<double>(stack.time);
      tree.add(lines.frames(*growths[i].rank->record, stack.path), extra);
      sampled_extra += extra;
      samples += static_cast<double>(stack.samples);
    }
  }
  // Chance gives the constant code a standard deviation of sqrt(3 n) samples of growth.
  double work = 0;
  for (const Stretch& stretch : growths.front().rank->timings().stretches)
    work += static_cast<double>(stretch.work) * nanosecond;
  const double growing = samples * growths.front().pace.extra() / work;
  const double chance = std::sqrt(3 * std::max(samples - growing, 1.0));
  if (sampled_extra <= 0 || growing / 2 < 2 * chance) return {};
  return tree.place_of(sampled_extra, {});
}

Slowdown describe(std::pair<int, int> place, std::vector<Growth> growths, const Profile& profile,
                  LineFinder& lines) {
  std::stable_sort(growths.begin(), growths.end(), [](const Growth& a, const Growth& b) {
    return a.pace.extra() > b.pace.extra();
  });
  Slowdown found{{}, growths.front().pace.factor(), growths.front().pace.extra(), {}, ""};
  for (const Growth& growth : growths) found.ranks.push_back(growth.rank->number());
  std::sort(found.ranks.begin(), found.ranks.end());
  found.ranks.erase(std::unique(found.ranks.begin(), found.ranks.end()), found.ranks.end());
  std::string what;
  std::string where;
  if (growths.front().stretch == nullptr) {
    const Path& path = profile.paths[place.first];
    found.frames = path.frames;
    what = inner_phrase(path.call, path.frames, 5);
  } else {
    found.frames = growing_code(growths, lines);
    what = "the work " +
           stretch_phrase(profile, place.first, place.second, found.frames.empty() ? 3 : 1);
    if (!found.frames.empty()) where = ", mostly " + work_phrase(found.frames);
  }
  found.message = fmt::format(
      "Steps grow slower as the job goes on{}. On {}, {} takes {:.1f} times as long near the end "
      "as near the start, which costs {} of the run.",
      where, ranks_phrase(found.ranks), what, found.factor,
      display::percent(found.extra_seconds / profile.seconds));
  return found;
}

}  // namespace

std::vector<Slowdown> find_slowdowns(const std::vector<Rank>& ranks, const Profile& profile,
                                     LineFinder& lines) {
  // The run's own length would count the waits for a core.
  const std::vector<std::vector<double>> work = work_in_stretches(ranks);
  double busiest = 0;
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    busiest = std::max(busiest, std::reduce(work[i].begin(), work[i].end()) +
                                    profile.ranks[ranks[i].number()].mpi.transfer());
  }
  const double threshold = std::max(least_share * busiest, least_seconds);
  Places places = growing_work(ranks, work, threshold);
  if (places.empty() && !profile.lacked_cores()) places = growing_calls(ranks, threshold);
  std::vector<Slowdown> found;
  for (const auto& [place, growths] : places)
    found.push_back(describe(place, growths, profile, lines));
  std::stable_sort(found.begin(), found.end(), [](const Slowdown& a, const Slowdown& b) {
    return a.extra_seconds > b.extra_seconds;
  });
  return found;
}

}  // namespace selvage::profile

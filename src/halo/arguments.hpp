#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "halo/layout.hpp"

namespace selvage::halo {

// The arrays of one call, and how they were read. Reading costs as much as a small exchange, so a
// plan keeps these for later calls whose arrays differ only in their addresses.
class Arguments {
 public:
  Arguments(std::span<const Field> fields, std::span<const Layout> layouts);
  Arguments(Arguments&&) = default;
  Arguments& operator=(Arguments&&) = default;
  ~Arguments() = default;

  // Both say whether `fields` are like these arrays, and if so point the layouts at them. To finish
  // an exchange, they may leave out what the start said about block, planes and first axis.
  bool bind_to_start(std::span<const Field> fields) { return bind<false>(fields); }
  bool bind_to_finish(std::span<const Field> fields) { return bind<true>(fields); }

  // As they were first given; their addresses may be out of date.
  std::span<const Field> fields() const { return fields_; }
  std::span<const Layout> layouts() const { return layouts_; }

 private:
  template <bool MayOmit>
  [[gnu::always_inline]] bool bind(std::span<const Field> fields) {
    const auto same = [](const std::optional<int>& given, const std::optional<int>& known) {
      return (MayOmit && !given) || given == known;
    };
    if (fields.size() != fields_.size()) return false;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const Field& given = fields[i];
      const Field& known = fields_[i];
      if (given.type != known.type || given.length != known.length ||
          (given.data == nullptr) != (known.data == nullptr) || !same(given.block, known.block) ||
          !same(given.planes, known.planes) || !same(given.first_axis, known.first_axis) ||
          !std::equal(given.axes.begin(), given.axes.end(), known.axes.begin(), known.axes.end())) {
        return false;
      }
      layouts_[i].data = static_cast<std::byte*>(given.data);
    }
    return true;
  }

  std::vector<Field> fields_;
  std::vector<Layout> layouts_;
  std::vector<std::vector<Axis>> axes_;  // what both point to
};

}  // namespace selvage::halo

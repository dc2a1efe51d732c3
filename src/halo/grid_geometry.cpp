#include <algorithm>
#include <utility>

#include "halo/boxes.hpp"
#include "halo/geometry.hpp"
#include "halo/strided_copy.hpp"

namespace selvage::halo {
namespace {

// Layouts for which the copies are kept. A program that passes more has them worked out again.
constexpr std::size_t most_packers = 256;

std::size_t cells_in(const std::vector<Box>& boxes) {
  std::size_t cells = 0;
  for (const Box& box : boxes) cells += box.cells();
  return cells;
}

// Where a box's values lie: in an array, or one after the other in a message.
struct Placement {
  std::int64_t offset = 0;
  std::vector<Axis> axes;
};

// An array's axes, with three of them from `first` on for the grid.
struct ArrayAxes {
  ArrayAxes(const Layout& layout, const Block& block) {
    if (layout.axes.empty()) {
      std::int64_t stride = layout.signature.type.bytes;
      const auto add = [&](std::int64_t extent) {
        axes.push_back({extent, stride});
        stride *= extent;
      };
      add(layout.signature.block);
      for (const Dimension& dimension : block.along) add(dimension.extent());
      add(layout.signature.planes);
    } else {
      first = layout.first_axis;
      axes.assign(layout.axes.begin(), layout.axes.end());
      axes.insert(axes.begin() + first + block.dimensions, 3 - block.dimensions, {1, 0});
    }
  }

  Placement of(const Box& box) const {
    Placement placement{0, axes};
    for (int d = 0; d < 3; ++d) {
      placement.offset += box.start[d] * axes[first + d].stride;
      placement.axes[first + d].extent = box.count[d];
    }
    placement.axes.insert(placement.axes.begin() + first + 1,
                          {box.second ? 2 : 1, box.second.value_or(0) * axes[first].stride});
    return placement;
  }

  std::vector<Axis> axes;
  int first = 1;
};

StridedCopy copy_between(const Placement& from, const Placement& to, int value_bytes) {
  std::vector<StridedCopy::Loop> loops;
  loops.reserve(from.axes.size());
  for (std::size_t i = 0; i < from.axes.size(); ++i) {
    loops.push_back({from.axes[i].extent, from.axes[i].stride, to.axes[i].stride});
  }
  return {static_cast<std::size_t>(value_bytes), loops, from.offset, to.offset};
}

// The copies for arrays of one layout, in one direction.
class Packer {
 public:
  Packer(const Layout& layout, bool reverse, const Block& block, const Schedule& schedule)
      : signature_(layout.signature),
        axes_(layout.axes.begin(), layout.axes.end()),
        first_axis_(layout.first_axis),
        reverse_(reverse) {
    const ArrayAxes array(layout, block);
    for (const BoxLink& link : reverse ? schedule.reverse : schedule.forward) add(array, link);
    if (reverse) return;
    add(array, schedule.saved);
    sweeps_ = copies_for(array, schedule.sweeps);
    ghost_sweeps_ = copies_for(array, schedule.ghost_sweeps);
  }

  bool serves(const Layout& layout, bool reverse) const {
    return layout.signature == signature_ && reverse == reverse_ &&
           std::equal(axes_.begin(), axes_.end(), layout.axes.begin(), layout.axes.end()) &&
           (axes_.empty() || layout.first_axis == first_axis_);
  }

  void pack(const Transfer& transfer, std::span<std::byte* const> parts) const {
    for (std::size_t i = 0; i < links(transfer); ++i) {
      for (const StridedCopy& box : packs_[i]) box.copy(transfer.layout.data, parts[i]);
    }
  }

  void unpack(const Transfer& transfer, std::span<const std::byte* const> parts) const {
    std::byte* array = transfer.layout.data;
    const Combine combine = combine_for(transfer.operation, signature_.type);
    for (std::size_t i = 0; i < links(transfer); ++i) {
      for (const StridedCopy& box : unpacks_[i]) {
        reverse_ ? box.combine(combine, parts[i], array) : box.copy(parts[i], array);
      }
    }
    for (const StridedCopy& sweep : transfer.at_once ? sweeps_ : ghost_sweeps_) {
      sweep.copy(array, array);
    }
  }

 private:
  using Copies = std::vector<StridedCopy>;

  // The last link of a forward exchange is the one that saves the interior.
  std::size_t links(const Transfer& transfer) const {
    return packs_.size() - (!reverse_ && transfer.at_once ? 1 : 0);
  }

  void add(const ArrayAxes& array, const BoxLink& link) {
    packs_.push_back(copies_for(array, reverse_ ? link.ghosts : link.owned, true));
    unpacks_.push_back(copies_for(array, reverse_ ? link.owned : link.ghosts, false));
  }

  Copies copies_for(const ArrayAxes& array, const std::vector<Box>& boxes, bool packing) const {
    const int bytes = signature_.type.bytes;
    Copies copies;
    std::int64_t filled = 0;
    for (const Box& box : boxes) {
      const Placement in_array = array.of(box);
      Placement in_message{filled, in_array.axes};
      std::int64_t stride = bytes;
      for (Axis& axis : in_message.axes) axis.stride = std::exchange(stride, stride * axis.extent);
      filled += stride;
      copies.push_back(packing ? copy_between(in_array, in_message, bytes)
                               : copy_between(in_message, in_array, bytes));
    }
    return copies;
  }

  Copies copies_for(const ArrayAxes& array, const std::vector<Sweep>& sweeps) const {
    Copies copies;
    for (const Sweep& sweep : sweeps) {
      copies.push_back(
          copy_between(array.of(sweep.from), array.of(sweep.to), signature_.type.bytes));
    }
    return copies;
  }

  Signature signature_;
  std::vector<Axis> axes_;
  int first_axis_;
  bool reverse_;
  std::vector<Copies> packs_;  // by link
  std::vector<Copies> unpacks_;
  Copies sweeps_;
  Copies ghost_sweeps_;
};

class GridGeometry final : public Geometry {
 public:
  GridGeometry(MPI_Comm cart, Block block)
      : block_(std::move(block)), schedule_(schedule_for(cart, block_)) {
    for (int d = 0; d < block_.dimensions; ++d) {
      shape_.push_back({block_.along[d].extent(), 0});
      cells_ *= block_.along[d].extent();
    }
  }

  std::vector<Traffic> traffic(bool reverse) const override {
    std::vector<Traffic> all;
    const auto add = [&](const BoxLink& link) {
      all.push_back({link.rank, cells_in(reverse ? link.ghosts : link.owned),
                     cells_in(reverse ? link.owned : link.ghosts)});
    };
    for (const BoxLink& link : reverse ? schedule_.reverse : schedule_.forward) add(link);
    if (!reverse) add(schedule_.saved);
    return all;
  }

  Layout read(const Field& field, const Argument& argument) const override {
    if (!has_shape(field)) return read_without_shape(field, argument);
    return read_shaped(field, find_grid_in(field, argument), block_.dimensions, argument);
  }

  std::size_t extent() const override { return cells_; }

  void pack(const Transfer& transfer, std::span<std::byte* const> parts) override {
    packer_for(transfer).pack(transfer, parts);
  }

  void unpack(const Transfer& transfer, std::span<const std::byte* const> parts) override {
    packer_for(transfer).unpack(transfer, parts);
  }

 private:
  Layout read_without_shape(const Field& field, const Argument& argument) const {
    const Layout layout = read_flat(field, argument);
    const std::size_t per_cell = layout.signature.block * layout.signature.planes;
    if (!layout.axes.empty()) {
      throw bad_input("{} is a strided section, which a grid takes only by its shape; omit block=",
                      argument.name());
    }
    if (field.length % cells_ == 0 && field.length / cells_ == per_cell) return layout;
    if (field.length % cells_ == 0 && field.length > 0 && !field.block && !field.planes) {
      throw bad_input(
          "{0} has {1} values for each cell, which could lie side by side or in planes; say which "
          "with interleaved(array, {1}) or planar(array, {1}), or in C with block or planes",
          argument.name(), field.length / cells_);
    }
    throw bad_input("{} has {} values, but the grid with its ghosts has {} cells of {}",
                    argument.name(), field.length, cells_, per_cell);
  }

  // The first of the field's axes that are the grid's.
  int find_grid_in(const Field& field, const Argument& argument) const {
    const auto same_extent = [](const Axis& a, const Axis& b) { return a.extent == b.extent; };
    std::optional<int> found;
    for (int first = 0; first + block_.dimensions <= std::ssize(field.axes); ++first) {
      if (field.first_axis.value_or(first) != first ||
          !std::equal(shape_.begin(), shape_.end(), field.axes.begin() + first, same_extent)) {
        continue;
      }
      if (found) {
        throw bad_input(
            "{0} has the shape {1}, in which the grid's {2} could start at dimension {3} or {4}; "
            "say which with dim={3} or dim={4}, or for several arrays with a list, dim=[...]",
            argument.name(), shape_text(field.axes), shape_text(shape_), *found + 1, first + 1);
      }
      found = first;
    }
    if (found) return *found;
    throw bad_input("{} has the shape {}, which does not hold the grid's {}, ghosts included{}{}",
                    argument.name(), shape_text(field.axes), shape_text(shape_),
                    field.first_axis ? fmt::format(", at dim={}", *field.first_axis + 1) : "",
                    why_empty(field));
  }

  const Packer& packer_for(const Transfer& transfer) {
    const bool reverse = transfer.operation != Operation::fill;
    for (const Packer& packer : packers_) {
      if (packer.serves(transfer.layout, reverse)) return packer;
    }
    if (packers_.size() == most_packers) packers_.clear();
    return packers_.emplace_back(transfer.layout, reverse, block_, schedule_);
  }

  Block block_;
  Schedule schedule_;
  std::vector<Axis> shape_;
  std::size_t cells_ = 1;
  std::vector<Packer> packers_;
};

}  // namespace

std::unique_ptr<Geometry> grid_geometry(MPI_Comm cart, const Grid& grid) {
  return std::make_unique<GridGeometry>(cart, find_block(cart, grid));
}

}  // namespace selvage::halo

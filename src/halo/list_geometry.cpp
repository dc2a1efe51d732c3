#include <algorithm>
#include <cstring>
#include <utility>

#include "halo/combine.hpp"
#include "halo/geometry.hpp"
#include "halo/neighbours.hpp"
#include "halo/packing.hpp"

namespace selvage::halo {
namespace {

// The distance in bytes to the value at this position in the array's element order.
std::int64_t offset_of(std::int64_t position, std::span<const Axis> axes) {
  std::int64_t offset = 0;
  for (const Axis& axis : axes.first(axes.size() - 1)) {
    offset += position % axis.extent * axis.stride;
    position /= axis.extent;
  }
  return offset + position * axes.back().stride;
}

// For a strided section: visits the selected values one by one, in the order of a message.
template <class Visit>
void for_each_value(const Layout& layout, const Selection& selection, const Visit& visit) {
  const auto [type, block, planes] = layout.signature;
  std::size_t in_message = 0;
  for (std::int64_t plane = 0; plane < planes; ++plane) {
    for (const int index : selection.indices()) {
      const std::int64_t first = (plane * layout.entries + index) * block;
      for (std::int64_t i = 0; i < block; ++i, in_message += type.bytes) {
        visit(layout.data + offset_of(first + i, layout.axes), in_message);
      }
    }
  }
}

// For a contiguous array: visits each plane, with its place in a message.
template <class Visit>
void for_each_plane(const Layout& layout, const Selection& selection, const Visit& visit) {
  const std::size_t bytes = layout.signature.type.bytes * layout.signature.block;
  for (std::int64_t plane = 0; plane < layout.signature.planes; ++plane) {
    visit(layout.data + plane * layout.entries * bytes, bytes, plane * selection.size() * bytes);
  }
}

// The usual array, which goes straight to its selection.
bool is_one_plane(const Layout& layout) {
  return layout.axes.empty() && layout.signature.planes == 1;
}

// These three stay out of line, so that the usual array pays nothing for them.
[[gnu::noinline]] void gather(const Layout& layout, const Selection& selection,
                              std::byte* message) {
  if (layout.axes.empty()) {
    for_each_plane(layout, selection, [&](std::byte* plane, std::size_t bytes, std::size_t at) {
      selection.gather(plane, bytes, message + at);
    });
  } else {
    for_each_value(layout, selection, [&](std::byte* value, std::size_t at) {
      std::memcpy(message + at, value, layout.signature.type.bytes);
    });
  }
}

[[gnu::noinline]] void scatter(const std::byte* message, const Selection& selection,
                               const Layout& layout) {
  if (layout.axes.empty()) {
    for_each_plane(layout, selection, [&](std::byte* plane, std::size_t bytes, std::size_t at) {
      selection.scatter(message + at, bytes, plane);
    });
  } else {
    for_each_value(layout, selection, [&](std::byte* value, std::size_t at) {
      std::memcpy(value, message + at, layout.signature.type.bytes);
    });
  }
}

[[gnu::noinline]] void reduce(Combine combine, const std::byte* message, const Selection& selection,
                              const Layout& layout) {
  if (layout.axes.empty()) {
    for_each_plane(layout, selection, [&](std::byte* plane, std::size_t bytes, std::size_t at) {
      combine(message + at, selection.indices(), bytes, plane);
    });
  } else {
    for_each_value(layout, selection, [&](std::byte* value, std::size_t at) {
      combine(message + at, only_entry, layout.signature.type.bytes, value);
    });
  }
}

class ListGeometry final : public Geometry {
 public:
  explicit ListGeometry(std::vector<Neighbour> neighbours) {
    for (Neighbour& neighbour : neighbours) {
      const Link& link =
          links_.emplace_back(Link{neighbour.rank, Selection(std::move(neighbour.send)),
                                   Selection(std::move(neighbour.receive))});
      extent_ = std::max({extent_, link.owned.extent(), link.ghosts.extent()});
    }
  }

  std::vector<Traffic> traffic(bool reverse) const override {
    std::vector<Traffic> all;
    for (const Link& link : links_) {
      Traffic& one = all.emplace_back(Traffic{link.rank, link.owned.size(), link.ghosts.size()});
      if (reverse) std::swap(one.sent, one.received);
    }
    return all;
  }

  Layout read(const Field& field, const Argument& argument) const override {
    if (!has_shape(field)) return read_flat(field, argument);
    const int last = static_cast<int>(field.axes.size()) - 1;
    return read_shaped(field, field.first_axis.value_or(last), 1, argument);
  }

  std::size_t extent() const override { return extent_; }

  void pack(const Transfer& transfer, std::span<std::byte* const> parts) override {
    const Layout& layout = transfer.layout;
    std::byte* const* part = parts.data();
    for (const Link& link : links_) {
      const Selection& sent = transfer.operation == Operation::fill ? link.owned : link.ghosts;
      if (is_one_plane(layout)) {
        sent.gather(layout.data, layout.signature.entry_bytes(), *part++);
      } else {
        gather(layout, sent, *part++);
      }
    }
  }

  void unpack(const Transfer& transfer, std::span<const std::byte* const> parts) override {
    const Layout& layout = transfer.layout;
    const std::byte* const* part = parts.data();
    for (const Link& link : links_) {
      if (transfer.operation != Operation::fill) {
        reduce(combine_for(transfer.operation, layout.signature.type), *part++, link.owned, layout);
      } else if (is_one_plane(layout)) {
        link.ghosts.scatter(*part++, layout.signature.entry_bytes(), layout.data);
      } else {
        scatter(*part++, link.ghosts, layout);
      }
    }
  }

 private:
  // What is exchanged with one rank, which may be this one.
  struct Link {
    int rank;
    Selection owned;
    Selection ghosts;
  };

  std::vector<Link> links_;  // by ascending rank
  std::size_t extent_ = 0;
};

}  // namespace

std::unique_ptr<Geometry> list_geometry(MPI_Comm comm, const std::vector<Neighbour>& listed,
                                        int first_index) {
  std::vector<Neighbour> neighbours = join_and_check(comm, listed, first_index);
  sort_by_ghost(comm, neighbours);
  return std::make_unique<ListGeometry>(std::move(neighbours));
}

}  // namespace selvage::halo

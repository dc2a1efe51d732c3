#include "recorder/checks/layout.hpp"

#include <algorithm>

#include "recorder/state/datatypes.hpp"

namespace selvage::watch::checks {
namespace {

// Adds `count` copies of `element`, the first at `start`. False if there is no room.
bool place(Layout& whole, const Layout& element, std::int64_t start, std::int64_t count,
           std::int64_t stride, std::int64_t most) {
  if (count <= 0 || element.blocks.empty()) return true;
  whole.repeats = whole.repeats || element.repeats;
  const Layout::Block& first = element.blocks.front();
  const bool solid = element.blocks.size() == 1 && first.end - first.start == stride;
  const std::int64_t copies = solid ? 1 : count;
  if (copies > (most - std::ssize(whole.blocks)) / std::ssize(element.blocks)) return false;
  for (std::int64_t copy = 0; copy < copies; ++copy, start += stride) {
    for (const Layout::Block& block : element.blocks) {
      whole.blocks.push_back(
          {start + block.start, start + block.end + (solid ? (count - 1) * stride : 0)});
    }
  }
  return true;
}

Layout merged(Layout layout) {
  std::vector<Layout::Block>& blocks = layout.blocks;
  const auto earlier = [](const auto& a, const auto& b) { return a.start < b.start; };
  if (!std::is_sorted(blocks.begin(), blocks.end(), earlier))
    std::sort(blocks.begin(), blocks.end(), earlier);
  std::size_t kept = 0;
  for (const Layout::Block& block : blocks) {
    if (kept == 0 || block.start > blocks[kept - 1].end) {
      blocks[kept++] = block;
      continue;
    }
    layout.repeats = layout.repeats || block.start < blocks[kept - 1].end;
    blocks[kept - 1].end = std::max(blocks[kept - 1].end, block.end);
  }
  blocks.resize(kept);
  return layout;
}

std::optional<Layout> lay_out_whole(MPI_Datatype type) {
  const auto [size, extent, lower, span] = extents_of(type);
  if (size == 0) return Layout{};
  if (size != span) return std::nullopt;
  return Layout{{{lower, lower + span}}};
}

std::optional<Layout> lay_out_subarray(const std::vector<int>& integers, Layout element,
                                       std::int64_t stride, std::int64_t most) {
  const int dimensions = integers[0];
  const bool last_is_fastest = integers[1 + 3 * dimensions] == MPI_ORDER_C;
  for (int step = 0; step < dimensions; ++step) {
    const int* size = &integers[1 + (last_is_fastest ? dimensions - 1 - step : step)];
    Layout row;
    if (!place(row, element, size[2 * dimensions] * stride, size[dimensions], stride, most))
      return std::nullopt;
    element = merged(std::move(row));
    stride *= *size;
  }
  return element;
}

// The start in bytes and the length in elements of one of a type's blocks.
std::optional<std::pair<std::int64_t, std::int64_t>> block_of(const Contents& contents, int index,
                                                              std::int64_t extent) {
  const std::vector<int>& integers = contents.integers;
  switch (contents.combiner) {
    case MPI_COMBINER_VECTOR:
      return {{extent * index * integers[2], integers[1]}};
    case MPI_COMBINER_HVECTOR:
      return {{contents.addresses[0] * index, integers[1]}};
    case MPI_COMBINER_INDEXED:
      return {{extent * integers[1 + integers[0] + index], integers[1 + index]}};
    case MPI_COMBINER_INDEXED_BLOCK:
      return {{extent * integers[2 + index], integers[1]}};
    case MPI_COMBINER_HINDEXED_BLOCK:
      return {{contents.addresses[index], integers[1]}};
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_STRUCT:
      return {{contents.addresses[index], integers[1 + index]}};
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<Layout> repeat(const Layout& element, std::int64_t count, std::int64_t stride,
                             std::int64_t most) {
  Layout whole;
  if (!place(whole, element, 0, count, stride, most)) return std::nullopt;
  return merged(std::move(whole));
}

std::optional<Layout> lay_out(MPI_Datatype type, std::int64_t most) {
  const Contents contents(type);
  if (contents.types.empty()) return lay_out_whole(type);
  std::optional<Layout> element = lay_out(contents.types[0], most);
  std::int64_t extent = extents_of(contents.types[0]).extent;
  const int combiner = contents.combiner;
  if (!element || combiner == MPI_COMBINER_DUP || combiner == MPI_COMBINER_RESIZED) return element;
  if (combiner == MPI_COMBINER_CONTIGUOUS)
    return repeat(*element, contents.integers[0], extent, most);
  if (combiner == MPI_COMBINER_SUBARRAY)
    return lay_out_subarray(contents.integers, std::move(*element), extent, most);
  if (contents.integers.empty()) return std::nullopt;

  Layout whole;
  for (int index = 0; index < contents.integers[0]; ++index) {
    if (combiner == MPI_COMBINER_STRUCT && index > 0) {
      element = lay_out(contents.types[index], most);
      extent = extents_of(contents.types[index]).extent;
    }
    const auto block = block_of(contents, index, extent);
    if (!element || !block || !place(whole, *element, block->first, block->second, extent, most))
      return std::nullopt;
  }
  return merged(std::move(whole));
}

bool intersect(const Layout& first, const Layout& second, std::int64_t offset) {
  auto a = first.blocks.begin();
  auto b = second.blocks.begin();
  while (a != first.blocks.end() && b != second.blocks.end()) {
    if (a->end <= b->start + offset) {
      ++a;
    } else if (b->end + offset <= a->start) {
      ++b;
    } else {
      return true;
    }
  }
  return false;
}

}  // namespace selvage::watch::checks

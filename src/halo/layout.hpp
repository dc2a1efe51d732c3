#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "halo/field.hpp"

namespace selvage::halo {

// What the ranks must agree on about an array.
struct Signature {
  ValueType type;
  std::int64_t block = 1;   // values before the axes that count entries
  std::int64_t planes = 1;  // and after them

  std::size_t entry_bytes() const { return type.bytes * block * planes; }
  bool operator==(const Signature&) const = default;
};

// A field once its shape has been read: in element order, [planes][entries][block].
struct Layout {
  std::byte* data = nullptr;
  Signature signature;
  std::int64_t entries = 0;
  std::span<const Axis> axes;  // empty if the array is contiguous
  int first_axis = 0;
};

// Which array of which rank an error is about.
struct Argument {
  int rank = 0;
  std::size_t position = 0;
  std::size_t count = 1;

  // "the array on rank 3", or "array 2 on rank 3".
  std::string name() const;
};

// Whether the field is read by its axes, and not as one long list of values.
inline bool has_shape(const Field& field) { return !field.axes.empty() && !field.block; }

// Both throw bad input. The second takes `count` axes from `first` on as those of the entries.
Layout read_flat(const Field& field, const Argument& argument);
Layout read_shaped(const Field& field, int first, int count, const Argument& argument);

// The likely cause of an array that has no values, to end a message with; otherwise empty.
std::string_view why_empty(const Field& field);

// "(3, 4)"
std::string shape_text(std::span<const Axis> axes);
// "3 x real64, logical32"
std::string signatures_text(std::span<const Signature> signatures);

}  // namespace selvage::halo

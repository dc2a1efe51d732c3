#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "halo/field.hpp"

namespace selvage::halo {

// Folds the message's entries, in order, into those of the array that `indices` name.
using Combine = void (*)(const std::byte* message, std::span<const int> indices,
                         std::size_t entry_bytes, std::byte* array);

// The indices for an array of one entry.
inline constexpr std::array only_entry{0};

// Null if this reverse operation is not defined for the type.
Combine combine_for(Operation operation, ValueType type);

// "fill", "sum", "min" or "max".
const char* name_of(Operation operation);

}  // namespace selvage::halo

#include "halo/combine.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace selvage::halo {
namespace {

// A NaN wins a minimum or maximum, as it does a sum, so that a blow-up stays in sight.
template <Operation Op, class Value>
Value combined(Value held, Value term) {
  if constexpr (Op == Operation::sum) {
    return held + term;
  } else {
    if constexpr (std::is_floating_point_v<Value>) {
      if (std::isnan(term)) return term;
    }
    return (Op == Operation::min ? term < held : term > held) ? term : held;
  }
}

template <Operation Op, class Value>
void combine(const std::byte* message, std::span<const int> indices, std::size_t entry_bytes,
             std::byte* array) {
  for (const int index : indices) {
    std::byte* entry = array + index * entry_bytes;
    for (std::size_t at = 0; at < entry_bytes; at += sizeof(Value), message += sizeof(Value)) {
      Value held;
      Value term;
      std::memcpy(&held, entry + at, sizeof held);
      std::memcpy(&term, message, sizeof term);
      held = combined<Op>(held, term);
      std::memcpy(entry + at, &held, sizeof held);
    }
  }
}

template <Operation Op, class... Values>
Combine of_size(int bytes) {
  Combine found = nullptr;
  ((found = sizeof(Values) == bytes ? combine<Op, Values> : found), ...);
  return found;
}

template <Operation Op>
Combine for_type(ValueType type) {
  using Kind = ValueType::Kind;
  constexpr bool sum = Op == Operation::sum;
  if (type.kind == Kind::real) return of_size<Op, float, double>(type.bytes);
  if (type.kind == Kind::complex) return sum ? of_size<Op, float, double>(type.bytes / 2) : nullptr;
  if constexpr (sum) {
    if (type.kind == Kind::logical) return nullptr;
  } else if (type.kind == Kind::integer) {
    return of_size<Op, std::int8_t, std::int16_t, std::int32_t, std::int64_t>(type.bytes);
  }
  // Without sign a sum wraps round, and true exceeds false whether it is stored as 1 or as -1.
  return of_size<Op, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(type.bytes);
}

}  // namespace

Combine combine_for(Operation operation, ValueType type) {
  if (operation == Operation::sum) return for_type<Operation::sum>(type);
  if (operation == Operation::min) return for_type<Operation::min>(type);
  return operation == Operation::max ? for_type<Operation::max>(type) : nullptr;
}

const char* name_of(Operation operation) {
  return std::array{"fill", "sum", "min", "max"}.at(static_cast<int>(operation));
}

}  // namespace selvage::halo

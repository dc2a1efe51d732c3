#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "diagnose/record.hpp"

// For the few files that compile the JSON parser.

// A missing key keeps its default, so a format can gain keys within a version.
#define SELVAGE_OBJECT NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT

// Things that come by the thousand are stored as rows, without the names of their fields. A row
// can gain columns at its end.
#define SELVAGE_PUT_CELL(field) row.push_back(value.field);
#define SELVAGE_GET_CELL(field) \
  if (column < cells.size()) cells[column++].get_to(value.field);
#define SELVAGE_ROW(Type, ...)                                                         \
  inline void to_json(nlohmann::json& row, const Type& value) {                        \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(SELVAGE_PUT_CELL, __VA_ARGS__))           \
  }                                                                                    \
  inline void from_json(const nlohmann::json& row, Type /* NOLINT: a type */& value) { \
    const auto& cells = row.get_ref<const nlohmann::json::array_t&>();                 \
    std::size_t column = 0;                                                            \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(SELVAGE_GET_CELL, __VA_ARGS__))           \
  }

namespace selvage::diagnose {

using Json = nlohmann::json;

inline constexpr int most_ranks = 1 << 20;

// A path need not be UTF-8.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

// Nothing if the text is damaged. `upgrade` is given the JSON and its version.
template <class T, class Upgrade = void (*)(Json&, int)>
std::optional<T> parse(
    std::string_view text, Upgrade upgrade = [](Json&, int) {}) {
  try {
    Json json = Json::parse(text);
    const int version = json.value("version", 0);
    if (version > record_version) {
      throw bad_input("the records have format version {}, and this Selvage reads up to {}",
                      version, record_version);
    }
    upgrade(json, version);
    return json.get<T>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace selvage::diagnose

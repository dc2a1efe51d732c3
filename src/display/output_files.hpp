#pragma once

#include <filesystem>
#include <string>

#include "base/output_guard.hpp"

namespace selvage::display {

// The name that -o gives, without an extension. A folder, or no name, gets `usual`'s file name.
std::filesystem::path output_stem(const std::string& given, const std::filesystem::path& usual);

// Makes the file's folder. Throws bad input if the file may not or cannot be written.
void prepare_output(OutputGuard& guard, const std::string& flag, const std::filesystem::path& file);

}  // namespace selvage::display

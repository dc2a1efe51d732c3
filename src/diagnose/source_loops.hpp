#pragma once

#include <string_view>

namespace selvage::diagnose {

// The line that starts the innermost loop around `line`, or 0 if there is none below
// `function_line`. It goes by indentation, which serves C, C++ and Fortran alike.
int enclosing_loop(std::string_view source, int function_line, int line);

}  // namespace selvage::diagnose

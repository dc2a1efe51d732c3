#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "recorder/record/call_path.hpp"

namespace selvage::watch {

// The executable and the libraries that call paths have led through. It only grows, so an address
// stays right after its library has been unloaded. It asks the kernel, since the loader's own list
// lies in the program's heap and has a lock.
class Modules {
 public:
  explicit Modules(std::vector<diagnose::Module> known = {}) : all_(std::move(known)) {}

  diagnose::CallPath locate(std::span<const std::uintptr_t> return_addresses);
  const std::vector<diagnose::Module>& all() const { return all_; }

  struct Loaded {
    std::uintptr_t start;
    std::uintptr_t end;
    std::uintptr_t bias;
    std::string path;  // empty for code that is in no file
  };
  // Of code or static data, among the modules that were there when a path was last located.
  const Loaded* at(std::uintptr_t address) const;

 private:
  void read_mappings(std::span<const std::uintptr_t> return_addresses);
  int index_of(std::string path);

  std::vector<diagnose::Module> all_;
  std::vector<Loaded> loaded_;
  unsigned unloaded_ = 0;
};

bool is_in_recorder(std::uintptr_t address);

}  // namespace selvage::watch

#include "recorder/state/modules.hpp"

#include <link.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <optional>

#include "recorder/diagnose/source_lines.hpp"
#include "recorder/process/memory.hpp"
#include "recorder/stack/path_cache.hpp"

// From the linker.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], _etext[];

namespace selvage::watch {
namespace {

template <class Header>
Header header_at(std::uintptr_t address) {
  Header header{};
  if (read_memory(address, &header, sizeof header) == Access::unknown)
    std::memcpy(&header, reinterpret_cast<const void*>(address), sizeof header);
  return header;
}

// From the program headers of the file that is mapped at `start`.
std::optional<Modules::Loaded> module_from(std::uintptr_t start, std::string_view path) {
  const auto file = header_at<ElfW(Ehdr)>(start);
  if (std::memcmp(file.e_ident, ELFMAG, SELFMAG) != 0) return std::nullopt;
  Modules::Loaded module{start, start, 0, std::string(path)};
  for (int index = 0; index < file.e_phnum; ++index) {
    const auto segment = header_at<ElfW(Phdr)>(start + file.e_phoff + index * file.e_phentsize);
    if (segment.p_type != PT_LOAD) continue;
    if (module.end == start) module.bias = start + segment.p_offset - segment.p_vaddr;
    module.end = module.bias + segment.p_vaddr + segment.p_memsz;
  }
  return module;
}

}  // namespace

bool is_in_recorder(std::uintptr_t address) {
  return address >= reinterpret_cast<std::uintptr_t>(__ehdr_start) &&
         address < reinterpret_cast<std::uintptr_t>(_etext);
}

// Each line reads: start-end rwxp offset device inode path
void Modules::read_mappings(std::span<const std::uintptr_t> return_addresses) {
  unloaded_ = libraries_unloaded;
  loaded_.clear();
  std::ifstream maps("/proc/thread-self/maps");
  std::uintptr_t file_start = 0;
  std::string file;
  for (std::string line; std::getline(maps, line);) {
    char* next = nullptr;
    const std::uintptr_t start = std::strtoull(line.c_str(), &next, 16);
    const std::uintptr_t end = std::strtoull(next + 1, &next, 16);
    const std::string path = line.substr(std::min(line.find_first_of("/["), line.size()));
    if (std::strtoull(next + 5, nullptr, 16) == 0 && next[1] == 'r' && !path.empty()) {
      file_start = start;
      file = path;
    }
    // To the kernel, code that an emulator runs is not executable.
    const auto leads_here = [&](std::uintptr_t address) {
      return start < address && address <= end;
    };
    const bool is_code = next[3] == 'x' || std::ranges::any_of(return_addresses, leads_here);
    if (!is_code || at(start) != nullptr) continue;
    const auto module = path == file ? module_from(file_start, path) : std::nullopt;
    loaded_.push_back(module.value_or(Loaded{start, end, 0, ""}));
  }
}

const Modules::Loaded* Modules::at(std::uintptr_t address) const {
  const auto found = std::find_if(loaded_.begin(), loaded_.end(), [&](const Loaded& module) {
    return module.start <= address && address < module.end;
  });
  return found != loaded_.end() ? &*found : nullptr;
}

int Modules::index_of(std::string path) {
  constexpr std::string_view deleted = " (deleted)";
  const bool gone = path.ends_with(deleted);
  if (gone) path.resize(path.size() - deleted.size());
  const auto known = std::find_if(all_.begin(), all_.end(),
                                  [&](const diagnose::Module& one) { return one.path == path; });
  if (known != all_.end()) return static_cast<int>(known - all_.begin());
  all_.push_back({path, gone ? 0 : diagnose::modification_time(path)});
  return static_cast<int>(all_.size()) - 1;
}

diagnose::CallPath Modules::locate(std::span<const std::uintptr_t> return_addresses) {
  const auto is_new = [&](std::uintptr_t address) { return at(address - 1) == nullptr; };
  if (unloaded_ != libraries_unloaded ||
      std::any_of(return_addresses.begin(), return_addresses.end(), is_new)) {
    read_mappings(return_addresses);
  }
  diagnose::CallPath path;
  path.reserve(return_addresses.size());
  for (const std::uintptr_t address : return_addresses) {
    const Loaded* module = at(address - 1);
    if (module == nullptr || module->path.empty()) {
      path.push_back({diagnose::no_module, address});
    } else {
      path.push_back({index_of(module->path), address - module->bias});
    }
  }
  return path;
}

}  // namespace selvage::watch

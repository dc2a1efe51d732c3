#include "diagnose/source_lines.hpp"

#include <cxxabi.h>
#include <elfutils/libdwfl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>

namespace selvage::diagnose {
namespace {

// Separate debug files are sought on this machine only: a hung job must not wait for a server.
const Dwfl_Callbacks callbacks{dwfl_build_id_find_elf, dwfl_build_id_find_debuginfo,
                               dwfl_offline_section_address, nullptr};

std::string file_name(const std::string& path) { return std::filesystem::path(path).filename(); }

// Without parameters, template arguments or the suffixes of compilers' clones.
std::string plain_name(const char* symbol) {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), &std::free);
  std::string name = demangled && std::string_view(symbol).starts_with("_Z") ? &*demangled : symbol;
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(unnamed)) != std::string::npos;) {
    name.erase(at, unnamed.size());
  }
  name = name.substr(0, name.find_first_of("(<."));
  if (const std::size_t at = name.find("_MOD_"); at != std::string::npos) name.erase(0, at + 5);
  return name == "MAIN__" ? "main program" : name;
}

// Some compilers write no index of their units, which is all that dwfl_module_getsrc reads.
Dwarf_Line* line_at(Dwfl_Module* code, Dwarf_Addr address) {
  Dwarf_Addr bias = 0;
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(code, unit, &bias)) != nullptr;) {
    if (dwarf_haspc(unit, address - bias) == 1) return dwarf_getsrc_die(unit, address - bias);
  }
  return nullptr;
}

}  // namespace

std::int64_t modification_time(const std::string& module) {
  struct stat status {};
  return stat(module.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_mtime : 0;
}

const std::string& LineFinder::find(const Site& site) {
  const auto [entry, added] = known_.try_emplace(fmt::format("{}+{:#x}", site.module, site.offset));
  if (added) entry->second = look_up(site);
  return entry->second;
}

Dwfl_Module* LineFinder::open(const Site& site) {
  const auto [entry, added] = modules_.try_emplace(site.module);
  Module& module = entry->second;
  if (added) {
    module.session.reset(dwfl_begin(&callbacks), dwfl_end);
    module.code = dwfl_report_elf(module.session.get(), "", site.module.c_str(), -1, 0, true);
    dwfl_report_end(module.session.get(), nullptr, nullptr);
  }
  return module.code;
}

std::string LineFinder::look_up(const Site& site) {
  if (site.module.empty()) return "an unknown place";
  const std::string module = file_name(site.module);
  if (site.built == 0 || modification_time(site.module) != site.built) {
    return fmt::format("{}+{:#x} (that file has since changed or gone)", module, site.offset);
  }
  Dwfl_Module* code = open(site);
  const Dwarf_Addr call = site.offset - 1;
  GElf_Off into = 0;
  GElf_Sym entry;
  const char* symbol = dwfl_module_addrinfo(code, call, &into, &entry, nullptr, nullptr, nullptr);

  int number = 0;
  if (Dwarf_Line* line = line_at(code, call); dwarf_lineno(line, &number) == 0) {
    const char* source = dwarf_linesrc(line, nullptr, nullptr);
    return fmt::format("{}:{}{}", source != nullptr ? file_name(source) : module, number,
                       symbol != nullptr ? " (" + plain_name(symbol) + ")" : "");
  }
  if (symbol != nullptr) return fmt::format("{}+{:#x} ({})", plain_name(symbol), into + 1, module);
  return fmt::format("{}+{:#x}", module, site.offset);
}

}  // namespace selvage::diagnose

#include "diagnose/source_lines.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "diagnose/fortran_lines.hpp"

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

// The code of one function, and its part of the line table.
class Function {
 public:
  Function(Dwfl_Module* module, Dwarf_Addr start, Dwarf_Addr end)
      : module_(module), start_(start), end_(end) {}

  // Some compilers write no index of their units, which is all that dwfl_module_getsrc reads.
  Dwarf_Line* row_at(Dwarf_Addr address) {
    if (unit_ == nullptr) {
      do {
        unit_ = dwfl_module_nextcu(module_, unit_, &bias_);
      } while (unit_ != nullptr && dwarf_haspc(unit_, address - bias_) != 1);
    }
    return unit_ != nullptr ? dwarf_getsrc_die(unit_, address - bias_) : nullptr;
  }

  // The line of the site's call by the source, if that is Fortran and can be read. Else,
  // or if the source has no such call, `claimed`. 0 if it has several, and any could be the one.
  int checked_line(const auto& site, const char* source, int claimed) {
    const int language = dwarf_srclang(unit_);
    if (language != DW_LANG_Fortran77 && language != DW_LANG_Fortran90 &&
        language != DW_LANG_Fortran95 && language != DW_LANG_Fortran03 &&
        language != DW_LANG_Fortran08) {
      return claimed;
    }
    Dwarf_Attribute attribute;
    const char* folder = dwarf_formstring(dwarf_attr(unit_, DW_AT_comp_dir, &attribute));
    const std::filesystem::path path =
        std::filesystem::path(folder != nullptr ? folder : "") / source;
    if (modification_time(path) == 0) return claimed;
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();

    const auto [from, to] = line_range(source, claimed);
    const std::vector<Statement> statements = calls_in_source(text.str(), site.call, from, to);
    const std::vector<Dwarf_Addr> calls = calls_like(site.offset);
    std::vector<int> lines(calls.size());
    for (std::size_t call = 0; call < calls.size(); ++call)
      dwarf_lineno(row_at(calls[call] - 1), &lines[call]);
    const auto own = std::find(calls.begin(), calls.end(), site.offset) - calls.begin();
    return statements.empty() ? claimed : true_line(statements, lines, own);
  }

 private:
  std::pair<int, int> line_range(std::string_view source, int within) const {
    std::pair range(within, within);
    Dwarf_Lines* rows = nullptr;
    std::size_t count = 0;
    dwarf_getsrclines(unit_, &rows, &count);
    for (std::size_t index = 0; index < count; ++index) {
      Dwarf_Line* row = dwarf_onesrcline(rows, index);
      Dwarf_Addr address = 0;
      int number = 0;
      bool closing = false;
      dwarf_lineaddr(row, &address);
      dwarf_lineno(row, &number);
      dwarf_lineendsequence(row, &closing);
      if (closing || address + bias_ < start_ || address + bias_ >= end_) continue;
      if (const char* file = dwarf_linesrc(row, nullptr, nullptr);
          file != nullptr && file == source) {
        range = {std::min(range.first, number), std::max(range.second, number)};
      }
    }
    return range;
  }

  // The return addresses of this function's direct calls to what the given one calls. On other
  // processors than x86-64, only the given one.
  std::vector<Dwarf_Addr> calls_like(Dwarf_Addr given) const {
    constexpr Dwarf_Addr length = 5;
    Dwarf_Addr offset = start_;
    Dwarf_Addr bias = 0;
    const Elf_Data* section =
        elf_getdata(dwfl_module_address_section(module_, &offset, &bias), nullptr);
    if (section == nullptr || section->d_buf == nullptr ||
        offset + (end_ - start_) > section->d_size || given < start_ + length || given > end_) {
      return {given};
    }
    const auto target = [&](Dwarf_Addr after) -> Dwarf_Addr {
      const auto* call =
          static_cast<const unsigned char*>(section->d_buf) + offset + (after - start_ - length);
      std::int32_t distance = 0;
      std::memcpy(&distance, call + 1, sizeof distance);
      return *call == 0xe8 ? after + distance : 0;
    };
    if (target(given) == 0) return {given};
    std::vector<Dwarf_Addr> calls;
    for (Dwarf_Addr after = start_ + length; after <= end_; ++after) {
      if (target(after) == target(given)) calls.push_back(after);
    }
    return calls;
  }

  Dwfl_Module* module_;
  Dwarf_Addr start_;
  Dwarf_Addr end_;
  Dwarf_Die* unit_ = nullptr;
  Dwarf_Addr bias_ = 0;
};

}  // namespace

std::int64_t modification_time(const std::string& module) {
  struct stat status {};
  return stat(module.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_mtime : 0;
}

const std::string& LineFinder::find(const Record& record, const Site& called) {
  const Address inner = called.path.empty() ? Address{} : called.path.front();
  const Place site{called.call, record.module(inner).path, record.module(inner).built,
                   inner.offset};
  const auto [entry, added] = known_.try_emplace(fmt::format("{}+{:#x}", site.module, site.offset));
  if (const std::string& function = record.module(inner).function; !function.empty()) {
    entry->second = fmt::format("{}:{} ({})", file_name(site.module), site.offset, function);
  } else if (added) {
    entry->second = look_up(site);
  }
  return entry->second;
}

Dwfl_Module* LineFinder::open(const Place& site) {
  const auto [entry, added] = modules_.try_emplace(site.module);
  Module& module = entry->second;
  if (added) {
    module.session.reset(dwfl_begin(&callbacks), dwfl_end);
    module.code = dwfl_report_elf(module.session.get(), "", site.module.c_str(), -1, 0, true);
    dwfl_report_end(module.session.get(), nullptr, nullptr);
  }
  return module.code;
}

std::string LineFinder::look_up(const Place& site) {
  if (site.module.empty()) return "an unknown place";
  const std::string module = file_name(site.module);
  if (site.built == 0 || modification_time(site.module) != site.built) {
    return fmt::format("{}+{:#x} (that file has since changed or gone)", module, site.offset);
  }
  Dwfl_Module* code = open(site);
  const Dwarf_Addr call = site.offset - 1;
  GElf_Off into = 0;
  GElf_Sym entry{};
  const char* symbol = dwfl_module_addrinfo(code, call, &into, &entry, nullptr, nullptr, nullptr);

  Function function(code, call - into, call - into + entry.st_size);
  Dwarf_Line* row = function.row_at(call);
  const char* source = dwarf_linesrc(row, nullptr, nullptr);
  if (int claimed = 0; source != nullptr && dwarf_lineno(row, &claimed) == 0) {
    const int line = function.checked_line(site, source, claimed);
    return fmt::format("{}:{}{}{}", file_name(source), line > 0 ? line : claimed,
                       line > 0 ? "" : " or near",
                       symbol != nullptr ? " (" + plain_name(symbol) + ")" : "");
  }
  if (symbol != nullptr) return fmt::format("{}+{:#x} ({})", plain_name(symbol), into + 1, module);
  return fmt::format("{}+{:#x}", module, site.offset);
}

}  // namespace selvage::diagnose

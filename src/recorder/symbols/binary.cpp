#include "recorder/symbols/binary.hpp"

#include <unistd.h>

#include <algorithm>

namespace selvage::diagnose {
namespace {

// Separate debug files are sought on this machine only: a hung job must not wait for a server.
const Dwfl_Callbacks callbacks{dwfl_build_id_find_elf, dwfl_build_id_find_debuginfo,
                               dwfl_offline_section_address, nullptr};

int no_debug_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*,
                  GElf_Word, char**) {
  return -1;
}

const Dwfl_Callbacks process_callbacks{dwfl_linux_proc_find_elf, no_debug_file, nullptr, nullptr};

}  // namespace

void add_extents(Dwarf_Die entry, std::vector<Extent>& extents) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
    if (start > 1) extents.push_back({start, end, entry});  // or the linker has discarded it
  }
}

Extent* extent_at(std::vector<Extent>& extents, Dwarf_Addr address) {
  const auto found = std::find_if(extents.begin(), extents.end(), [&](const Extent& extent) {
    return extent.start <= address && address < extent.end;
  });
  return found != extents.end() ? &*found : nullptr;
}

const char* text_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

int number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &value);
  return static_cast<int>(value);
}

bool is_fortran(Dwarf_Die& unit) {
  const int language = dwarf_srclang(&unit);
  return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
         language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
         language == DW_LANG_Fortran08;
}

Symbol symbol_in(Dwfl_Module* module, Dwarf_Addr address) {
  GElf_Off into = 0;
  GElf_Sym entry{};
  const char* name =
      dwfl_module_addrinfo(module, address, &into, &entry, nullptr, nullptr, nullptr);
  if (name == nullptr || into >= entry.st_size) return {};
  return {name, address - into, address - into + entry.st_size,
          GELF_ST_TYPE(entry.st_info) == STT_OBJECT};
}

Session open_own_process() {
  Session session(dwfl_begin(&process_callbacks), dwfl_end);
  dwfl_linux_proc_report(session.get(), getpid());
  dwfl_report_end(session.get(), nullptr, nullptr);
  return session;
}

Binary::Binary(const std::string& path)
    : session_(dwfl_begin(&callbacks), dwfl_end),
      module_(dwfl_report_elf(session_.get(), "", path.c_str(), -1, 0, true)) {
  dwfl_report_end(session_.get(), nullptr, nullptr);
  // Some compilers write no index of their units, which is all that libdw's own search reads.
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module_, unit, &bias_)) != nullptr;)
    add_extents(*unit, units_);
}

Dwarf_Die* Binary::unit_at(Dwarf_Addr offset) {
  Extent* const found = extent_at(units_, offset - bias_);
  return found != nullptr ? &found->entry : nullptr;
}

}  // namespace selvage::diagnose

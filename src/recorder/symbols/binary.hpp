#pragma once

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <memory>
#include <string>
#include <vector>

// The layer over libdw.
namespace selvage::diagnose {

// A stretch of the code of a unit or a function.
struct Extent {
  Dwarf_Addr start;
  Dwarf_Addr end;
  Dwarf_Die entry;
};
void add_extents(Dwarf_Die entry, std::vector<Extent>& extents);
Extent* extent_at(std::vector<Extent>& extents, Dwarf_Addr address);

// An attribute of an entry, or of the one that it is an instance of. Null or 0 if there is none.
const char* text_of(Dwarf_Die& entry, unsigned name);
int number_of(Dwarf_Die& entry, unsigned name);
bool is_fortran(Dwarf_Die& unit);

struct Symbol {
  const char* name = nullptr;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  bool is_data = false;
};

// In a stripped library, the nearest symbol is seldom the right one, so this gives none.
Symbol symbol_in(Dwfl_Module* module, Dwarf_Addr address);

using Session = std::unique_ptr<Dwfl, void (*)(Dwfl*)>;

// All that this process has mapped now, at its addresses, and without debug information.
Session open_own_process();

// The file of an executable or a shared library. An offset is an address as the linker gave it.
class Binary {
 public:
  explicit Binary(const std::string& path);

  Dwfl_Module* module() const { return module_; }
  Dwarf_Addr bias() const { return bias_; }  // what an offset has more than DWARF's address

  Symbol symbol_at(Dwarf_Addr offset) const { return symbol_in(module_, offset); }
  Dwarf_Die* unit_at(Dwarf_Addr offset);  // null if there is no debug information

 private:
  Session session_;
  Dwfl_Module* module_;
  Dwarf_Addr bias_ = 0;
  std::vector<Extent> units_;
};

}  // namespace selvage::diagnose

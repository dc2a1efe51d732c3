#pragma once

#include <map>
#include <memory>
#include <string>

#include "diagnose/job.hpp"

struct Dwfl;
struct Dwfl_Module;

namespace selvage::diagnose {

// Turns call sites into "halo.f90:42 (exchange)", or "exchange+0x1c (a.out)" with no line table.
class LineFinder {
 public:
  explicit LineFinder(SourceLines& known) : known_(known) {}
  const std::string& find(const Record& record, const Site& site);

 private:
  struct Place {
    std::string call;
    std::string module;
    std::int64_t built = 0;
    std::uint64_t offset = 0;
  };
  struct Module {
    std::shared_ptr<Dwfl> session;
    Dwfl_Module* code = nullptr;
  };
  Dwfl_Module* open(const Place& site);
  std::string look_up(const Place& site);

  SourceLines& known_;
  std::map<std::string, Module> modules_;
};

// The value of Module::built for a module as it is now; 0 if it is gone.
std::int64_t modification_time(const std::string& module);

}  // namespace selvage::diagnose

#include "recorder/checks/scopes.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "recorder/runtime/private_libraries.hpp"
#include "recorder/stack/walker.hpp"
#include "recorder/state/recorder.hpp"

namespace selvage::watch::checks {

struct Binaries {
  std::map<std::string, diagnose::Binary> by_path;
  std::map<std::uintptr_t, std::vector<Variable>> globals;  // by bias
};

namespace {

#ifdef __x86_64__
constexpr int preserved_registers[] = {3, 6, 12, 13, 14, 15};
#else
constexpr int preserved_registers[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29};
#endif

struct Search {
  LoadedBinary loaded;
  const Frame* frame;  // null for globals
  Dwarf_Addr call;     // as the debug information counts
  bool fortran;
  bool optimised;
  const VariableVisitor& visit;
};

std::string name_of(Dwarf_Die entry, unsigned attribute = DW_AT_name) {
  const char* text = diagnose::text_of(entry, attribute);
  return text != nullptr ? text : "";
}

bool is_optimised(const std::string& producer) {
  const std::size_t flag = producer.rfind(" -O");
  return !producer.starts_with("GNU") ||
         (flag != std::string::npos && producer.compare(flag, 4, " -O0") != 0);
}

std::span<const Dwarf_Op> location(Dwarf_Die* die, int name, Dwarf_Addr call, bool& fixed) {
  Dwarf_Attribute attribute;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_attr(die, name, &attribute) == nullptr ||
      dwarf_getlocation_addr(&attribute, call, &operations, &count, 1) != 1)
    return {};
  fixed = attribute.form == DW_FORM_exprloc;
  return {operations, count};
}

// How far the stack pointer is below the frame's top at `address`, which then moves on to where
// that may change. 0 if it is not known.
Dwarf_Word next_depth(Dwarf_CFI* table, Dwarf_Addr& address) {
  Dwarf_Frame* row = nullptr;
  if (dwarf_cfi_addrframe(table, address, &row) != 0) return 0;
  Dwarf_Op* rule = nullptr;
  std::size_t count = 0;
  const bool known = dwarf_frame_info(row, nullptr, &address, nullptr) >= 0 &&
                     dwarf_frame_cfa(row, &rule, &count) == 0 && count == 1 &&
                     rule->atom == DW_OP_bregx && rule->number == stack_pointer_register;
  const Dwarf_Word depth = known ? rule->number2 : 0;
  free_private(row);
  return depth;
}

// Clang counts from the stack pointer as the prologue left it, which is not where it is during a
// call with arguments on the stack. The prologue ends with its first step that is larger than a
// push, and only pushes may lie between that depth and the call's. One of pushes alone is taken if
// the depth stays after the call, which then had no arguments to pop. 0 in any other case.
std::uintptr_t stack_after_prologue(Dwarf_Die* function, const Search& search) {
  Dwarf_Addr bias = 0;
  Dwarf_Addr address = 0;
  Dwarf_CFI* table = dwfl_module_eh_cfi(search.loaded.binary->module(), &bias);
  if (table == nullptr || dwarf_lowpc(function, &address) != 0) return 0;
  Dwarf_Word depth = 0;
  Dwarf_Word after_prologue = 0;
  Dwarf_Word before_pushes = 0;
  const Dwarf_Addr after_call = search.frame->return_address - search.loaded.bias - bias;
  while (address < after_call) {
    const Dwarf_Word earlier = std::exchange(depth, next_depth(table, address));
    if (depth == 0) return 0;
    if (depth == earlier || depth == earlier + sizeof(void*)) continue;
    before_pushes = depth;
    if (after_prologue == 0 && depth > earlier) after_prologue = depth;
  }
  constexpr Dwarf_Addr longest_pop = 8;
  if (before_pushes == 0 && address > after_call + longest_pop) return search.frame->top - depth;
  return after_prologue != 0 && after_prologue == before_pushes ? search.frame->top - after_prologue
                                                                : 0;
}

std::uintptr_t frame_base(Dwarf_Die* function, const Search& search) {
  bool fixed = false;
  const auto base = location(function, DW_AT_frame_base, search.call, fixed);
  if (!fixed || base.size() != 1) return 0;
  if (base[0].atom == DW_OP_reg0 + frame_pointer_register)
    return search.frame->registers[frame_pointer_register];
  if (base[0].atom == DW_OP_reg0 + stack_pointer_register)
    return stack_after_prologue(function, search);
  return base[0].atom == DW_OP_call_frame_cfa ? search.frame->top : 0;
}

// Clang gives a static variable's address by its place in a table.
Dwarf_Addr address_in(Dwarf_Die& variable, const Dwarf_Op& step) {
  if (step.atom == DW_OP_addr) return step.number;
  Dwarf_Attribute where;
  Dwarf_Attribute entry;
  Dwarf_Addr address = 0;
  if (dwarf_getlocation_attr(dwarf_attr(&variable, DW_AT_location, &where), &step, &entry) == 0)
    dwarf_formaddr(&entry, &address);
  return address;
}

bool is_address(const Dwarf_Op& step) {
  return step.atom == DW_OP_addr || step.atom == DW_OP_addrx;
}

bool is_lost_in_call(std::span<const Dwarf_Op> steps) {
  return steps.size() == 1 && steps[0].atom >= DW_OP_reg0 && steps[0].atom <= DW_OP_reg31 &&
         std::ranges::count(preserved_registers, steps[0].atom - DW_OP_reg0) == 0;
}

// Follows the expressions that compilers use for whole words, and gives up on others.
void locate(Variable& variable, std::uintptr_t base, const Search& search) {
  Variable::Place place;
  auto steps = location(&variable.entry, DW_AT_location, search.call, place.fixed);
  // Clang names the register that outlasts a call only from its return on.
  if (is_lost_in_call(steps))
    steps = location(&variable.entry, DW_AT_location, search.call + 1, place.fixed);
  const auto in_register = [&](int number) {
    return search.frame != nullptr ? search.frame->registers[number] : 0;
  };
  const auto from = [](std::uintptr_t start, Dwarf_Word offset) {
    return start != 0 ? start + offset : 0;
  };
  std::uintptr_t word = 0;
  bool is_value = false;
  for (const Dwarf_Op& step : steps) {
    const bool first = &step == steps.data();
    if (step.atom == DW_OP_piece) break;
    if (first && is_address(step)) {
      word =
          from(address_in(variable.entry, step), search.loaded.bias + search.loaded.binary->bias());
    } else if (first && step.atom == DW_OP_fbreg) {
      word = from(base, step.number);
      variable.on_stack = true;
    } else if (steps.size() == 1 && step.atom == DW_OP_breg0 + stack_pointer_register &&
               base == in_register(stack_pointer_register)) {
      // Clang's way to say that a variable now lives in its place in the frame.
      word = from(base, step.number);
      variable.on_stack = place.fixed = true;
    } else if (first && step.atom >= DW_OP_breg0 && step.atom <= DW_OP_breg31) {
      word = from(in_register(step.atom - DW_OP_breg0), step.number);
    } else if (first && step.atom >= DW_OP_reg0 && step.atom <= DW_OP_reg31) {
      word = in_register(step.atom - DW_OP_reg0);
      is_value = true;
    } else if (step.atom == DW_OP_plus_uconst) {
      word = from(word, step.number);
    } else if (step.atom == DW_OP_stack_value) {
      is_value = true;
    } else if (step.atom != DW_OP_deref ||
               read_memory(std::exchange(word, 0), &word, sizeof word) != Access::allowed) {
      return;
    }
  }
  // GCC gathers what inner procedures use in one structure.
  const bool is_member = steps.size() == 2 && steps[1].atom == DW_OP_plus_uconst;
  place.direct = (steps.size() == 1 || is_member) && (is_address(steps[0]) || variable.on_stack);
  (is_value ? place.value : place.address) = word;
  variable.place = place;
}

// `base` is 0 outside the function that makes the call. Fortran nests procedures in others.
void search_scope(Dwarf_Die* scope, std::uintptr_t base, const Search& search) {
  const auto holds_call = [&](Dwarf_Die& child) {
    return search.frame != nullptr && dwarf_haspc(&child, search.call) == 1;
  };
  Dwarf_Die child;
  for (int last = dwarf_child(scope, &child); last == 0; last = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
      Variable variable{child, {}, {}, false, search.fortran, search.optimised};
      if (base != 0 || search.frame == nullptr) locate(variable, base, search);
      if ((variable.place.address != 0 || variable.place.value != 0) &&
          type_of(&child, &variable.type))
        search.visit(variable);
    } else if (tag == DW_TAG_subprogram && holds_call(child)) {
      search_scope(&child, frame_base(&child, search), search);
    } else if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module) {
      if (tag != DW_TAG_subprogram || search.frame != nullptr) search_scope(&child, 0, search);
    } else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
               holds_call(child)) {
      search_scope(&child, base, search);
    }
  }
}

void search_unit(Dwarf_Die& unit, const LoadedBinary& loaded, const Frame* frame,
                 const VariableVisitor& visit) {
  const Dwarf_Addr call =
      frame != nullptr ? frame->return_address - 1 - loaded.bias - loaded.binary->bias() : 0;
  search_scope(&unit, 0,
               {loaded, frame, call, diagnose::is_fortran(unit),
                is_optimised(name_of(unit, DW_AT_producer)), visit});
}

}  // namespace

std::string Variable::name() const {
  const std::string given = name_of(entry);
  return given.empty() ? "without a name" : given;
}

bool type_of(Dwarf_Die* die, Dwarf_Die* type) {
  Dwarf_Attribute attribute;
  return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) != nullptr &&
         dwarf_peel_type(type, type) == 0;
}

std::vector<Frame> program_frames() {
  std::vector<Frame> frames;
  walk_stack([&](const StackFrame& next) {
    if (!frames.empty()) frames.back().top = next.stack_pointer;
    if (frames.empty() && is_in_recorder(next.return_address)) return true;
    Frame& frame = frames.emplace_back(Frame{next.stack_pointer, 0, next.return_address});
    for (const int number : preserved_registers)
      frame.registers[number] = _Unwind_GetGR(next.context, number);
    frame.registers[stack_pointer_register] = next.stack_pointer;
    return frames.size() < most_frames_unwound;
  });
  if (!frames.empty()) frames.pop_back();
  return frames;
}

LoadedBinary binary_at(std::uintptr_t address) {
  const Modules::Loaded* module = recorder->modules.at(address);
  if (module == nullptr) return {};
  return {&recorder->checks.binaries->by_path.try_emplace(module->path, module->path).first->second,
          module->bias};
}

bool visit_variables(const Frame& frame, const VariableVisitor& visit) {
  const LoadedBinary loaded = binary_at(frame.return_address - 1);
  Dwarf_Die* unit = loaded.binary != nullptr
                        ? loaded.binary->unit_at(frame.return_address - 1 - loaded.bias)
                        : nullptr;
  if (unit != nullptr) search_unit(*unit, loaded, &frame, visit);
  return unit != nullptr;
}

void visit_globals(const LoadedBinary& loaded, const VariableVisitor& visit) {
  // The units of a large program in C++ take seconds to read.
  constexpr int most_other_units = 64;
  const auto [globals, is_new] = recorder->checks.binaries->globals.try_emplace(loaded.bias);
  Dwarf_Addr bias = 0;
  int others = 0;
  for (Dwarf_Die* unit = nullptr;
       is_new && (unit = dwfl_module_nextcu(loaded.binary->module(), unit, &bias)) != nullptr;) {
    if (!diagnose::is_fortran(*unit) && ++others > most_other_units) continue;
    search_unit(*unit, loaded, nullptr, [&, &list = globals->second](Variable& variable) {
      if (variable.place.direct) list.push_back(variable);
    });
  }
  for (Variable& variable : globals->second) visit(variable);
}

}  // namespace selvage::watch::checks

#include "recorder/stack/unwinder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "recorder/stack/path_cache.hpp"

namespace selvage::watch {
namespace {

constexpr std::size_t copied_bytes = 256 << 10;
constexpr std::size_t most_frames = 96;

#ifdef __x86_64__
constexpr bool on_x86 = true;
constexpr unsigned register_count = 16;
#else
constexpr bool on_x86 = false;
constexpr unsigned register_count = 32;
#endif

// Stands for a register that is not known. No address has its upper half.
constexpr std::uint64_t unknown = 0x7777777780000000;

}  // namespace

Registers::Registers([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  constexpr int order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
                           REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  for (unsigned index = 0; index < register_count; ++index)
    general[index] = context.uc_mcontext.gregs[order[index]];
  program_counter = context.uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
  std::copy_n(context.uc_mcontext.regs, stack_pointer_register, general.begin());
  general[stack_pointer_register] = context.uc_mcontext.sp;
  program_counter = context.uc_mcontext.pc;
#endif
}

struct UnwinderCallbacks {
  static pid_t next_thread(Dwfl* /*session*/, void* unwinder, void** argument) {
    *argument = unwinder;
    return getpid();
  }
  static bool read_word(Dwfl* /*session*/, Dwarf_Addr address, Dwarf_Word* word, void* unwinder) {
    Unwinder& own = *static_cast<Unwinder*>(unwinder);
    if (address >> 32 == unknown >> 32) own.wants_frame_pointer_ = true;
    if (!own.read(address, word, sizeof *word)) return false;
    own.highest_read_ = std::max<std::uintptr_t>(own.highest_read_, address);
    return true;
  }
  static bool set_registers(Dwfl_Thread* thread, void* unwinder) {
    const Registers& registers = static_cast<Unwinder*>(unwinder)->registers_;
    dwfl_thread_state_register_pc(thread, registers.program_counter);
    return dwfl_thread_state_registers(thread, 0, register_count, registers.general.data());
  }
  static int add_frame(Dwfl_Frame* frame, void* frames) {
    Stack& stack = *static_cast<Stack*>(frames);
    Dwarf_Addr address = 0;
    bool interrupted = false;
    if (!dwfl_frame_pc(frame, &address, &interrupted) || address == unknown) return DWARF_CB_ABORT;
    stack.push_back(address + (interrupted ? 1 : 0));
    return stack.size() < most_frames ? DWARF_CB_OK : DWARF_CB_ABORT;
  }
  static constexpr Dwfl_Thread_Callbacks table{next_thread,   nullptr, read_word,
                                               set_registers, nullptr, nullptr};
};

Unwinder::Unwinder()
    : memory_(open("/proc/self/mem", O_RDONLY | O_CLOEXEC)), copy_(new std::byte[copied_bytes]) {}

Unwinder::~Unwinder() { close(memory_); }

void Unwinder::copy_stack(std::uintptr_t stack_pointer) {
  constexpr std::uintptr_t red_zone = 128;
  for (const std::uintptr_t start : {stack_pointer - red_zone, stack_pointer}) {
    copy_start_ = start;
    copy_size_ =
        std::max<ssize_t>(pread(memory_, copy_.get(), copied_bytes, static_cast<off_t>(start)), 0);
    if (copy_size_ > 0) return;
  }
}

bool Unwinder::read(std::uintptr_t address, void* into, std::size_t bytes) const {
  if (const std::size_t at = address - copy_start_; at < copy_size_ && bytes <= copy_size_ - at) {
    std::memcpy(into, &copy_[at], bytes);
    return true;
  }
  return pread(memory_, into, bytes, static_cast<off_t>(address)) == static_cast<ssize_t>(bytes);
}

void Unwinder::find_modules() {
  libraries_unloaded_ = libraries_unloaded;
  session_age_ = {};
  session_ = diagnose::open_own_process();
  // Given no file, libdw would try each mapped one to learn the processor, the program's data too.
  Dwarf_Addr bias = 0;
  Dwfl_Module* own = module_at(reinterpret_cast<Dwarf_Addr>(&UnwinderCallbacks::add_frame));
  dwfl_attach_state(session_.get(), dwfl_module_getelf(own, &bias), getpid(),
                    &UnwinderCallbacks::table, this);
}

Stack Unwinder::walk() {
  Stack stack;
  highest_read_ = registers_.general[stack_pointer_register];
  wants_frame_pointer_ = false;
  dwfl_getthread_frames(session_.get(), getpid(), UnwinderCallbacks::add_frame, &stack);
  return stack;
}

Stack Unwinder::unwind(const Registers& registers) {
  if (session_ == nullptr || libraries_unloaded_ != libraries_unloaded) find_modules();
  registers_ = registers;
  Stack stack = walk();
  // A library may have been loaded since. If not, the stack is damaged, and will be again.
  const auto is_new = [&](std::uintptr_t address) { return module_at(address) == nullptr; };
  if (session_age_.seconds() < 0.5 || std::none_of(stack.begin(), stack.end(), is_new))
    return stack;
  find_modules();
  return walk();
}

Stack Unwinder::unwind(std::uintptr_t stack_pointer, std::uintptr_t program_counter) {
  Registers known;
  known.general.fill(unknown);
  known.general[stack_pointer_register] = stack_pointer;
  known.program_counter = program_counter - 1;  // within the system call, as libc's tables have it
  Stack stack = unwind(known);
  return on_x86 && wants_frame_pointer_ ? walk_with_frame_pointer_guessed(std::move(stack)) : stack;
}

std::optional<std::uintptr_t> Unwinder::direct_call_target(std::uintptr_t return_address) const {
  unsigned char call[5] = {};
  if (!read(return_address - sizeof call, call, sizeof call) || call[0] != 0xe8)
    return std::nullopt;
  std::int32_t distance = 0;
  std::memcpy(&distance, call + 1, sizeof distance);
  return return_address + distance;
}

// The last frame of `start` is found through the frame pointer, which no frame within it has saved.
// That points just below its return address. Its unused variables may hold return addresses of
// earlier calls, but those follow calls to other functions.
Stack Unwinder::walk_with_frame_pointer_guessed(Stack start) {
  constexpr std::uintptr_t alignment = 16;
  constexpr int most_guesses = 64;
  const auto function_at = [&](std::uintptr_t address) {
    return diagnose::symbol_in(module_at(address), address).start;
  };
  const std::uintptr_t function = function_at(start.back() - 1);
  Stack likeliest;
  std::uintptr_t guess = (highest_read_ + alignment - 1) & ~(alignment - 1);
  for (int guesses = 0; guesses < most_guesses && guess - copy_start_ < copy_size_;
       guess += alignment) {
    std::uintptr_t caller = 0;
    if (!read(guess + sizeof caller, &caller, sizeof caller) || module_at(caller) == nullptr) {
      continue;
    }
    const std::optional<std::uintptr_t> target = direct_call_target(caller);
    if (target && *target != function && function_at(*target) != 0) continue;
    ++guesses;
    registers_.general[frame_pointer_register] = guess;
    Stack stack = walk();
    if (target == function) return stack;
    // A call through a pointer or into another library proves less: it must lead on to libc's
    // start.
    const bool whole =
        stack.size() > start.size() + 1 && module_at(stack.back()) != nullptr &&
        module_at(stack[stack.size() - 2]) == module_at(reinterpret_cast<Dwarf_Addr>(&getpid));
    if (likeliest.empty() && whole) likeliest = std::move(stack);
  }
  return likeliest.empty() ? start : likeliest;
}

}  // namespace selvage::watch

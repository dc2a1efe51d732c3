// Defines, for this library alone, functions that pass their calls on to the private libraries.

#include "recorder/runtime/private_libraries.hpp"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <clocale>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

// All that the recorder uses of libdw, and the C library's functions that allocate.
// clang-format off
#define PASSED_ON(F) \
  F(dwarf_aggregate_size) F(dwarf_attr) F(dwarf_attr_integrate) F(dwarf_bytesize) \
  F(dwarf_cfi_addrframe) F(dwarf_child) F(dwarf_dieoffset) F(dwarf_errno) F(dwarf_filesrc) \
  F(dwarf_formaddr) F(dwarf_getlocation_attr) \
  F(dwarf_formref_die) F(dwarf_formstring) F(dwarf_formudata) F(dwarf_frame_cfa) \
  F(dwarf_frame_info) F(dwarf_getlocation_addr) F(dwarf_getsrc_die) F(dwarf_getsrcfiles) \
  F(dwarf_haspc) F(dwarf_lineno) F(dwarf_linesrc) F(dwarf_lowpc) F(dwarf_peel_type) \
  F(dwarf_ranges) F(dwarf_siblingof) F(dwarf_srclang) F(dwarf_tag) F(dwfl_addrmodule) \
  F(dwfl_attach_state) F(dwfl_begin) F(dwfl_build_id_find_debuginfo) F(dwfl_build_id_find_elf) \
  F(dwfl_end) F(dwfl_errno) F(dwfl_frame_pc) F(dwfl_getthread_frames) \
  F(dwfl_linux_proc_find_elf) F(dwfl_linux_proc_report) F(dwfl_module_address_section) \
  F(dwfl_module_addrinfo) F(dwfl_module_eh_cfi) F(dwfl_module_getelf) F(dwfl_module_nextcu) \
  F(dwfl_offline_section_address) F(dwfl_report_elf) F(dwfl_report_end) \
  F(dwfl_thread_state_register_pc) F(dwfl_thread_state_registers) F(elf_errno) F(elf_getdata) \
  F(fopen) F(fopen64) F(fclose) F(opendir) F(fdopendir) F(closedir) F(pthread_getattr_np) \
  F(pthread_attr_destroy)
// clang-format on
#define ALL(F) PASSED_ON(F) F(realpath) F(getcwd) F(free) F(uselocale) F(__errno_location)

// Their parameters and results are all integers or pointers, so one type serves.
using Word = std::uintptr_t;
using Function = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word);

namespace selvage::watch {
namespace {

struct Libraries {
  Libraries() {
    if (handle != nullptr) return;
    dprintf(STDERR_FILENO, "selvage: the recorder needs libdw: %s\n", dlerror());
    syscall(SYS_exit_group, 2);
  }
  Function find(const char* name) const {
    return handle != nullptr ? reinterpret_cast<Function>(dlsym(handle, name)) : nullptr;
  }

  void* handle = dlmopen(LM_ID_NEWLM, "libdw.so.1", RTLD_NOW);
#define MEMBER(name) Function name##_ = find(#name);
  ALL(MEMBER)
};

const Libraries& libraries() {
  static const Libraries loaded;
  return loaded;
}

Word call(Function function, Word a = 0, Word b = 0, Word c = 0, Word d = 0, Word e = 0, Word f = 0,
          Word g = 0, Word h = 0) {
  int& their_errno = *reinterpret_cast<int*>(libraries().__errno_location_(0, 0, 0, 0, 0, 0, 0, 0));
  their_errno = errno;
  const Word result = function(a, b, c, d, e, f, g, h);
  errno = their_errno;
  return result;
}

// Given no buffer, realpath and getcwd would return one that the caller could not free.
Word or_new(Word buffer) { return buffer != 0 ? buffer : reinterpret_cast<Word>(malloc(PATH_MAX)); }

}  // namespace

void prepare_private_libraries() {
  const Libraries& all = libraries();
  // The first sets the thread's tables of characters, and the rest touch their thread-local data.
  call(all.uselocale_, reinterpret_cast<Word>(LC_GLOBAL_LOCALE));
  for (const Function function : {all.dwarf_errno_, all.dwfl_errno_, all.elf_errno_})
    call(function);
}

void free_private(void* memory) { call(libraries().free_, reinterpret_cast<Word>(memory)); }

#define PASS_ON(name)                                                                \
  Word pass_##name(Word, Word, Word, Word, Word, Word, Word, Word) __asm__(#name);   \
  Word pass_##name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h) { \
    return call(libraries().name##_, a, b, c, d, e, f, g, h);                        \
  }
PASSED_ON(PASS_ON)

Word pass_realpath(Word path, Word buffer) __asm__("realpath");
Word pass_realpath(Word path, Word buffer) {
  return call(libraries().realpath_, path, or_new(buffer));
}

Word pass_getcwd(Word buffer, Word bytes) __asm__("getcwd");
Word pass_getcwd(Word buffer, Word bytes) {
  return call(libraries().getcwd_, or_new(buffer), buffer != 0 ? bytes : PATH_MAX);
}

}  // namespace selvage::watch

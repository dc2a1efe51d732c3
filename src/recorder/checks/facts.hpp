#pragma once

#include "recorder/checks/handles.hpp"
#include "recorder/checks/layout.hpp"

// What is known of valid communicators and datatypes. A handle that is found here needs no other
// check, which keeps the usual call cheap. All of it needs the lock.
namespace selvage::watch::checks {

struct CommunicatorFacts {
  MPI_Comm handle{};
  int rank = 0;
  int size = 0;
  int peers = 0;  // the size of the remote group, if there is one
  bool inter = false;
};

// The standard's groups of basic types, by which reductions are defined.
enum class Family {
  derived,
  c_integer,
  other_integer,
  floating,
  complex,
  logical,
  character,
  byte,
  pair,
  unknown
};

struct TypeFacts : Extents {
  MPI_Datatype handle{};
  Family family = Family::derived;
  std::string name = {};

  std::uint64_t serial = 0;  // a handle's value is used again, and this is not
  std::int64_t users = 0;    // requests, for which the facts outlive the type
  bool freed = false;
  bool laid_out = false;
  std::optional<Layout> layout =
      {};  // of one element, once it has been asked for and if it can be had
};

inline std::size_t slot_of(std::uintptr_t handle) { return (handle * 0x9e3779b97f4a7c15) >> 56; }

struct Facts {
  std::array<CommunicatorFacts, 256> communicators{};  // by slot
  std::array<TypeFacts*, 256> types{};
  std::unordered_map<std::uintptr_t, std::unique_ptr<TypeFacts>> alive;
  std::vector<std::unique_ptr<TypeFacts>> freed;
  std::size_t freed_in_use = 0;  // when they were last counted
  std::uint64_t serial = 0;
  std::int64_t blocks_laid_out = 0;
};

const CommunicatorFacts* learn_communicator(Inspection& it, MPI_Comm comm);
TypeFacts* learn_type(Inspection& it, const char* argument, MPI_Datatype type);

// Null, after noting the breach, if the handle cannot be used to communicate.
inline const CommunicatorFacts* check_communicator(Inspection& it, MPI_Comm comm) {
  const CommunicatorFacts& known =
      recorder->checks.facts->communicators[slot_of(Handle::word(comm))];
  return known.handle == comm && known.size > 0 ? &known : learn_communicator(it, comm);
}
inline TypeFacts* check_type(Inspection& it, const char* argument, MPI_Datatype type) {
  TypeFacts* known = recorder->checks.facts->types[slot_of(Handle::word(type))];
  return known != nullptr && known->handle == type ? known : learn_type(it, argument, type);
}

// Null if the type is too intricate, or was freed before it was taken apart.
const Layout* layout_of(TypeFacts& type);
// Before a type is freed, takes it apart if a request still uses it.
void keep_layout(MPI_Datatype type);

void forget_facts(Handle handle);

}  // namespace selvage::watch::checks

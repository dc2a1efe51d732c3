#include "recorder/checks/facts.hpp"

#include <string_view>

namespace selvage::watch::checks {
namespace {

constexpr Rule uncommitted_type{Kind::invalid_argument,
                                "A datatype must be committed before it describes a message.",
                                "Call MPI_Type_commit once the type has been made."};

constexpr std::int64_t most_blocks = 1 << 16;

Facts& types() { return *recorder->checks.facts; }

Family family_named(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (!name.starts_with("MPI_")) return Family::unknown;
  for (const std::string_view pair : {"MPI_FLOAT_INT", "MPI_DOUBLE_INT", "MPI_LONG_INT",
                                      "MPI_SHORT_INT", "MPI_LONG_DOUBLE_INT"}) {
    if (name == pair) return Family::pair;
  }
  if (has("MPI_2")) return Family::pair;
  if (has("COMPLEX")) return Family::complex;
  if (has("REAL") || has("FLOAT") || has("DOUBLE")) return Family::floating;
  if (has("LOGICAL") || has("BOOL")) return Family::logical;
  if (has("INTEGER") || has("AINT") || has("OFFSET") || has("COUNT")) return Family::other_integer;
  if (has("SIGNED") || has("INT") || has("LONG") || has("SHORT")) return Family::c_integer;
  if (has("CHAR")) return Family::character;
  return has("BYTE") ? Family::byte : Family::unknown;
}

std::unique_ptr<TypeFacts> describe(MPI_Datatype type) {
  auto facts = std::make_unique<TypeFacts>(TypeFacts{extents_of(type), type});
  facts->name = "a derived type";
  facts->serial = ++types().serial;
  if (parts_of(type) == 0) {
    char name[MPI_MAX_OBJECT_NAME] = "";
    int length = 0;
    REAL(Type_get_name)(type, name, &length);
    facts->family = family_named(name);
    if (length > 0) facts->name = name;
  }
  return facts;
}

}  // namespace

const CommunicatorFacts* learn_communicator(Inspection& it, MPI_Comm comm) {
  if (!check_handle(it, "comm", {Object::communicator, comm})) return nullptr;
  CommunicatorFacts facts{comm};
  int inter = 0;
  if (REAL(Comm_test_inter)(comm, &inter) != MPI_SUCCESS) return nullptr;
  facts.inter = inter != 0;
  REAL(Comm_rank)(comm, &facts.rank);
  REAL(Comm_size)(comm, &facts.size);
  facts.peers = facts.size;
  if (facts.inter) REAL(Comm_remote_size)(comm, &facts.peers);
  return &(recorder->checks.facts->communicators[slot_of(Handle::word(comm))] = facts);
}

TypeFacts* learn_type(Inspection& it, const char* argument, MPI_Datatype type) {
  const std::uintptr_t word = Handle::word(type);
  auto known = types().alive.find(word);
  if (known == types().alive.end()) {
    if (!check_handle(it, argument, {Object::datatype, type})) return nullptr;
    if (const Site* maker = uncommitted_maker(type)) {
      it.breaks(uncommitted_type, {maker->index, "created"},
                "{} is the type from {{other}}, which has not been committed", argument);
      return nullptr;
    }
    known = types().alive.emplace(word, describe(type)).first;
  }
  return recorder->checks.facts->types[slot_of(word)] = known->second.get();
}

const Layout* layout_of(TypeFacts& type) {
  // A program that makes its types anew in every step pays for one block a call.
  const bool affordable =
      recorder->strict || types().blocks_laid_out < 16 * most_blocks + recorder->checks.moment;
  if (!type.laid_out && !type.freed && affordable) {
    type.laid_out = true;
    type.layout = lay_out(type.handle, most_blocks);
    types().blocks_laid_out += 64 + (type.layout ? std::ssize(type.layout->blocks) : most_blocks);
  }
  return type.layout ? &*type.layout : nullptr;
}

void keep_layout(MPI_Datatype type) {
  const auto known = types().alive.find(Handle::word(type));
  if (known != types().alive.end() && known->second->users > 0) layout_of(*known->second);
}

void forget_facts(Handle handle) {
  if (handle.object == Object::communicator)
    recorder->checks.facts->communicators[slot_of(handle.value)] = {};
  if (handle.object != Object::datatype) return;
  Facts& all = types();
  const auto known = all.alive.find(handle.value);
  if (known == all.alive.end()) return;
  recorder->checks.facts->types[slot_of(handle.value)] = nullptr;
  known->second->freed = true;
  if (known->second->users > 0) all.freed.push_back(std::move(known->second));
  all.alive.erase(known);
  if (all.freed.size() <= 2 * all.freed_in_use) return;
  std::erase_if(all.freed, [](const auto& type) { return type->users == 0; });
  all.freed_in_use = all.freed.size();
}

}  // namespace selvage::watch::checks

#pragma once

#include <cstdint>
#include <string>

#include "recorder/record/call_path.hpp"

namespace selvage::diagnose {

inline constexpr int any_peer = -1;
inline constexpr int no_peer = -2;
inline constexpr int any_tag = -1;
inline constexpr int other_tags = -2;  // the channel for all tags that found no room of their own

enum class Role {
  send,
  receive,
  probe,
  collective,
  epoch,  // waits until the peer has made `ordinal` window calls of the kind `tag`
  lock,   // of a window at the peer
  flag,   // a wait that is no MPI call
  other,
  atomic  // on a window at the peer, which fetches the same value time after time
};

// An operation in progress, or `count` that are alike.
struct Operation {
  Role role = Role::other;
  int site = no_site;
  std::uint64_t communicator = 0;
  int peer = no_peer;
  int tag = 0;
  std::int64_t bytes = 0;
  std::string type;
  std::int64_t ordinal = 0;  // the newest one's place in its channel, or among the collectives
  std::int64_t serial = 0;   // the oldest one's place among all of this rank's operations
  std::int64_t count = 1;
  double age = 0;
  bool synchronous = false;
  bool cancelled = false;
  bool exclusive = false;  // the lock that it needs
};

}  // namespace selvage::diagnose

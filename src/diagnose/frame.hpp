#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace selvage::diagnose {

// One function on a call path. An inlined function has a frame of its own.
struct Frame {
  std::string function;  // empty if the module has no symbol for it
  std::string file;      // empty without debug information
  int line = 0;
  std::string module;
  std::uint64_t offset = 0;  // of the return address in the module
  bool exact = true;         // if not, the line is only near the call
  bool library = false;      // not the user's code

  bool operator==(const Frame&) const = default;
};

// "MPI_Send at halo.c:8 (send) < step.c:40 (main)": the user's frames, innermost first. A library's
// frames are folded into the function that the user called, as in "MPI_Allreduce in VecNorm at".
std::string path_phrase(const std::string& call, const std::vector<Frame>& frames,
                        std::size_t most_frames = 8);

// "halo.c:8 (send)", or "send+0x1c (a.out)" with no line.
std::string frame_phrase(const Frame& frame);

}  // namespace selvage::diagnose

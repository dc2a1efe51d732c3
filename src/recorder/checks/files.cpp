#include <strings.h>

#include <algorithm>
#include <map>

#include "common/counted.hpp"
#include "recorder/checks/overlap.hpp"
#include "recorder/checks/rules.hpp"

// With --strict, the ranks of a collective write compare where they write. They do so inside the
// recorded call, on a communicator of the recorder's, and the call may wait for them all in any
// case.
namespace selvage::watch::checks {
namespace {

using Blocks = std::vector<Layout::Block>;

struct Write {
  MPI_File file;
  MPI_Comm comm;
  MPI_Offset place;  // negative for the file's own pointer
  Data data;
  std::int64_t bytes;
  bool solid;  // the data follow each other in memory, from `start` on
  std::uintptr_t start;
  const Site* site;
  std::int64_t site_calls;
};

// What each rank tells all the others.
struct Extent {
  std::int64_t start;
  std::int64_t end;
  std::int64_t blocks;
  int rank;  // in the file's communicator
  int world_rank;
  std::int64_t site;
};

}  // namespace

struct Files {
  std::map<std::uintptr_t, MPI_Comm> open;
  std::map<const ThreadLocals*, Write> due;
};

namespace {

constexpr const char* work_out_offsets =
    "Work out each rank's offset from what the ranks before it hold, as with MPI_Exscan. An offset "
    "counts in the view's etype, which at first is the byte, and a view's displacement in bytes.";
constexpr Rule overlap{Kind::file_overlap, "Whose bytes the file keeps is left to chance.",
                       work_out_offsets};

constexpr std::size_t most_files = 64;
constexpr std::int64_t most_blocks = 1 << 16;
constexpr std::int64_t most_compared = 1 << 20;  // bytes
constexpr std::int64_t most_packed = 64 << 20;
constexpr std::ptrdiff_t most_neighbours = 16;  // on each side, in the order of the file

Files& files() { return *recorder->checks.files; }

// In the order of the data. Empty if the view is too intricate.
Blocks blocks_of(const Write& write) {
  MPI_Offset origin = 0;
  MPI_Offset place = write.place;
  MPI_Datatype unit{};
  MPI_Datatype tile{};
  char representation[MPI_MAX_DATAREP_STRING + 1] = "";
  if (write.bytes == 0 ||
      (place < 0 && REAL(File_get_position)(write.file, &place) != MPI_SUCCESS) ||
      REAL(File_get_view)(write.file, &origin, &unit, &tile, representation) != MPI_SUCCESS)
    return {};
  const std::int64_t unit_bytes = extents_of(unit).size;
  const auto [tile_bytes, extent, lower, span] = extents_of(tile);
  const std::optional<Layout> layout = lay_out(tile, most_blocks);
  for (MPI_Datatype* type : {&unit, &tile}) {
    if (parts_of(*type) > 0) REAL(Type_free)(type);
  }
  if (!layout || layout->repeats || tile_bytes <= 0 || strcasecmp(representation, "native") != 0)
    return {};
  std::int64_t skipped = place * unit_bytes;
  if (layout->blocks.size() == 1 && tile_bytes == extent) {
    const std::int64_t start = origin + layout->blocks[0].start + skipped;
    return {{start, start + write.bytes}};
  }
  Blocks blocks;
  origin += skipped / tile_bytes * extent;
  skipped %= tile_bytes;
  for (std::int64_t left = write.bytes; left > 0 && std::ssize(blocks) < most_blocks;
       origin += extent) {
    for (const Layout::Block& block : layout->blocks) {
      const std::int64_t start = std::min(block.start + skipped, block.end);
      const std::int64_t length = std::min(block.end - start, left);
      skipped -= start - block.start;
      left -= length;
      if (length > 0) blocks.push_back({origin + start, origin + start + length});
    }
  }
  return blocks;
}

struct Shared {
  std::int64_t first = 0;  // in the file
  std::int64_t bytes = 0;
  std::uint64_t checksum = 1;  // 0 if the data cannot be read
};

class Comparison {
 public:
  explicit Comparison(const Write& write) : write_(write), blocks_(blocks_of(write)) {}

  const Blocks& blocks() const { return blocks_; }

  // The other rank makes the same call.
  Shared with(const Extent& other, bool& differ) {
    Blocks theirs(other.blocks);
    swap(blocks_.data(), blocks_.size() * sizeof blocks_[0], theirs.data(),
         theirs.size() * sizeof theirs[0], other.rank);
    const Shared shared = intersect(theirs);
    std::uint64_t checksum = 0;
    swap(&shared.checksum, sizeof checksum, &checksum, sizeof checksum, other.rank);
    differ = checksum != shared.checksum && checksum != 0 && shared.checksum != 0;
    return shared;
  }

 private:
  void swap(const void* out, std::size_t out_bytes, void* in, std::size_t in_bytes,
            int rank) const {
    REAL(Sendrecv)
    (out, static_cast<int>(out_bytes), MPI_BYTE, rank, 0, in, static_cast<int>(in_bytes), MPI_BYTE,
     rank, 0, write_.comm, MPI_STATUS_IGNORE);
  }

  Shared intersect(const Blocks& theirs) {
    Shared shared;
    std::int64_t before = 0;  // the bytes of the earlier blocks
    auto other = theirs.begin();
    for (auto own = blocks_.begin(); own != blocks_.end() && other != theirs.end();) {
      const std::int64_t start = std::max(own->start, other->start);
      const std::int64_t length = std::min(own->end, other->end) - start;
      if (length > 0) {
        if (shared.bytes == 0) shared.first = start;
        if (shared.bytes < most_compared && shared.checksum != 0) {
          const std::uint64_t more =
              checksum(before + start - own->start, std::min(length, most_compared));
          shared.checksum = more != 0 ? mix(shared.checksum, more) | 1 : 0;
        }
        shared.bytes += length;
      }
      if (own->end > other->end) {
        ++other;
      } else {
        before += own->end - own->start;
        ++own;
      }
    }
    return shared;
  }

  std::uint64_t checksum(std::int64_t offset, std::int64_t length) {
    std::uintptr_t start = write_.start;
    if (!write_.solid) {
      // MPI_Pack refuses MPI_BOTTOM.
      if (write_.bytes > most_packed || write_.data.buffer == MPI_BOTTOM) return 0;
      if (int used = 0; packed_.empty()) {
        packed_.resize(write_.bytes);
        REAL(Pack)
        (write_.data.buffer, static_cast<int>(write_.data.count), write_.data.type, packed_.data(),
         static_cast<int>(write_.bytes), &used, write_.comm);
      }
      start = reinterpret_cast<std::uintptr_t>(packed_.data());
    }
    return watch::checksum_of(start + offset, start + offset + length);
  }

  const Write& write_;
  Blocks blocks_;
  std::string packed_;
};

// The first bytes between the ranks' parts that none of them writes, if each part is one block.
std::optional<Layout::Block> hole_among(const std::vector<Extent>& extents) {
  std::optional<Layout::Block> hole;
  std::int64_t end = extents.front().end;
  for (const Extent& extent : extents) {
    if (extent.blocks > 1) return std::nullopt;
    if (extent.start > end && !hole) hole = {end, extent.start};
    end = std::max(end, extent.end);
  }
  return hole;
}

void note_overlap(const Write& write, const Extent& own, const Extent& other, const Shared& shared,
                  const std::optional<Layout::Block>& hole) {
  const auto range = [](const Extent& extent) {
    return fmt::format("bytes {} to {}{}", extent.start, extent.end - 1,
                       extent.blocks > 1 ? " with gaps" : "");
  };
  const std::string problem = fmt::format(
      "the rank writes {} of the file, while rank {} writes {} in {{other}}: both write {} from "
      "byte {} on{}",
      range(own), other.world_rank, range(other), counted(shared.bytes, "byte"), shared.first,
      hole ? fmt::format(", yet no rank writes bytes {} to {}", hole->start, hole->end - 1)
           : ", with different data");
  const Lock lock;
  note_breach(overlap, *write.site, write.site_calls,
              {static_cast<int>(other.site), "wrote there too", other.world_rank}, "{}",
              fmt::make_format_args(problem));
}

}  // namespace

int OpensFile::apply(const Call* call, int error) const {
  Makes<MPI_File>{Object::file, made}.apply(call, error);
  if (call == nullptr || error != MPI_SUCCESS || !recorder->checks.all_are_strict ||
      (mode & MPI_MODE_RDONLY) != 0)
    return error;
  int colour = 0;
  if (const Lock lock; files().open.size() >= most_files) colour = MPI_UNDEFINED;
  // Unlike a duplicate, it has none of the program's attributes.
  MPI_Comm own = MPI_COMM_NULL;
  ++locals.depth;
  REAL(Comm_split)(comm, colour, 0, &own);
  --locals.depth;
  const Lock lock;
  if (own != MPI_COMM_NULL) files().open[Handle::word(*made)] = own;
  return error;
}

void closes_file(Inspection& it, const MPI_File* file) {
  if (!recorder->checks.all_are_strict || file == nullptr) return;
  it.hold();
  if (auto entry = files().open.extract(Handle::word(*file))) REAL(Comm_free)(&entry.mapped());
}

void prepare_write(Inspection& it, const Data& data, MPI_File file, MPI_Offset place) {
  const auto known = files().open.find(Handle::word(file));
  if (known == files().open.end()) return;
  const Site& site = it.site();
  Write write{file, known->second, place, data, 0, true, 0, &site, site.calls + 1};
  // `transfers` has kept the region if the arguments are valid.
  if (it.regions == 1) {
    const TypeFacts& type = *check_type(it, "datatype", data.type);
    write.bytes = data.count * type.size;
    write.solid = it.buffers[0].gaps == nullptr && type.family != Family::derived;
    write.start = it.buffers[0].start;
  }
  files().due[&locals] = write;
  locals.awaits_shares = true;
}

// Equal bytes in one place do no harm: neighbours may both write the points that they share. But if
// a hole is left as well, the offsets are wrong, whatever the data happen to be.
bool compare_writes() {
  Write write{};
  if (const Lock lock; auto entry = files().due.extract(&locals)) write = entry.mapped();
  if (write.site == nullptr) return false;
  Comparison comparison(write);
  const Blocks& blocks = comparison.blocks();
  Extent own{blocks.empty() ? 0 : blocks.front().start,
             blocks.empty() ? 0 : blocks.back().end,
             std::ssize(blocks),
             0,
             recorder->rank,
             write.site->index};
  int size = 0;
  REAL(Comm_rank)(write.comm, &own.rank);
  REAL(Comm_size)(write.comm, &size);
  std::vector<Extent> extents(size);
  REAL(Allgather)(&own, sizeof own, MPI_BYTE, extents.data(), sizeof own, MPI_BYTE, write.comm);
  if (blocks.empty()) return true;
  std::erase_if(extents, [](const Extent& extent) { return extent.blocks == 0; });
  std::stable_sort(extents.begin(), extents.end(),
                   [](const Extent& a, const Extent& b) { return a.start < b.start; });
  const std::ptrdiff_t place =
      std::find_if(extents.begin(), extents.end(),
                   [&](const Extent& extent) { return extent.rank == own.rank; }) -
      extents.begin();
  // All take their partners in one order, so none waits in a cycle.
  for (std::ptrdiff_t index = std::max<std::ptrdiff_t>(place - most_neighbours, 0);
       index <= std::min(place + most_neighbours, std::ssize(extents) - 1); ++index) {
    const Extent& other = extents[index];
    if (index == place || other.start >= own.end || own.start >= other.end) continue;
    bool differ = false;
    const Shared shared = comparison.with(other, differ);
    if (shared.bytes == 0 || index > place) continue;
    const auto hole = hole_among(extents);
    if (differ || (hole && (other.start != own.start || other.end != own.end)))
      note_overlap(write, own, other, shared, hole);
  }
  return true;
}

}  // namespace selvage::watch::checks

#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

// File operations for results that must survive a crash. They throw bad input, naming the file.
namespace selvage::output {

// Call before MPI starts. Keeps Open MPI from locking files, unless the user has chosen otherwise.
void avoid_file_locks();

// Creates the folder if need be, and checks that a file can be made in it.
void prepare_folder(const std::filesystem::path& folder);

// Where a file is written before it takes its name.
std::filesystem::path partial_path(const std::filesystem::path& path);

// Deletes what a killed job left of its attempt to write the file, MPI's scratch files included.
void remove_partial(const std::filesystem::path& path);

// Creates an empty file, and fails unless `bytes` will fit in it.
void create_with_room(const std::filesystem::path& path, std::int64_t bytes);

// Waits until what this machine wrote to the file or folder is on disk.
void sync_to_disk(const std::filesystem::path& path);

// Gives partial_path(path) its name, in one step.
void publish(const std::filesystem::path& path);

// An existing file, to which any number of processes can write, each in its own places.
class OpenFile {
 public:
  explicit OpenFile(std::filesystem::path path);
  ~OpenFile();
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  void write_at(std::int64_t offset, std::span<const std::byte> bytes) const;
  // A network file system may report a failed write only now.
  void close();

 private:
  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace selvage::output

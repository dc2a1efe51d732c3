#include "output/disk.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/error.hpp"

namespace selvage::output {
namespace {

namespace fs = std::filesystem;

Error cannot_write(const fs::path& path, int cause) {
  return bad_input("{}: cannot write the file: {}", path.string(), std::strerror(cause));
}

}  // namespace

void avoid_file_locks() {
  // Shared file pointers go unused, but one kind has to be set up. The other kinds take a lock, or
  // a semaphore common to the machine, which a killed job can leave taken for ever.
  setenv("OMPI_MCA_sharedfp", "individual", 0);
  // On NFS each write would lock the whole file, although no two ranks write the same bytes.
  setenv("OMPI_MCA_fs_ufs_lock_algorithm", "1", 0);
}

void prepare_folder(const fs::path& folder) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (!failure) {
    std::string probe = (folder / ".probe-XXXXXX").string();
    const int descriptor = mkstemp(probe.data());
    if (descriptor >= 0) {
      ::close(descriptor);
      unlink(probe.c_str());
      return;
    }
    failure.assign(errno, std::generic_category());
  }
  throw bad_input("cannot write in the folder {}: {}", folder.string(), failure.message());
}

fs::path partial_path(const fs::path& path) { return fs::path(path) += ".partial"; }

void remove_partial(const fs::path& path) {
  const std::string prefix = partial_path(path).filename();
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path.parent_path(), ignored)) {
    if (entry.path().filename().string().starts_with(prefix)) fs::remove(entry, ignored);
  }
}

void create_with_room(const fs::path& path, std::int64_t bytes) {
  // A new file, since ranks of a killed job may still hold the old one open.
  unlink(path.c_str());
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) throw cannot_write(path, errno);
  const int cause = fallocate(descriptor, 0, 0, bytes) == 0 ? 0 : errno;
  ::close(descriptor);
  // Some file systems cannot set space aside; there, only the writes will tell.
  if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG) {
    unlink(path.c_str());
    throw cannot_write(path, cause);
  }
}

void sync_to_disk(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw cannot_write(path, errno);
  const int cause = fsync(descriptor) == 0 ? 0 : errno;
  ::close(descriptor);
  // Not every file system can sync a folder.
  if (cause != 0 && cause != EINVAL) throw cannot_write(path, cause);
}

void publish(const fs::path& path) {
  if (rename(partial_path(path).c_str(), path.c_str()) != 0) throw cannot_write(path, errno);
}

OpenFile::OpenFile(fs::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_WRONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw cannot_write(path_, errno);
}

OpenFile::~OpenFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void OpenFile::write_at(std::int64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (written < 0) throw cannot_write(path_, errno);
    bytes = bytes.subspan(written);
    offset += written;
  }
}

void OpenFile::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) throw cannot_write(path_, errno);
}

}  // namespace selvage::output

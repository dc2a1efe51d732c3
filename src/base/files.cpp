#include "base/files.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/error.hpp"

namespace selvage {

std::string read_file(const std::filesystem::path& path, std::uintmax_t max_bytes) {
  std::error_code failure;
  const std::uintmax_t size = std::filesystem::file_size(path, failure);
  if (failure) throw bad_input("{}: cannot read the file: {}", path.string(), failure.message());
  if (size > max_bytes) {
    throw bad_input("{}: the file has {} bytes, and the limit is {}", path.string(), size,
                    max_bytes);
  }
  std::string contents(size, '\0');
  if (!std::ifstream(path, std::ios::binary)
           .read(contents.data(), static_cast<std::streamsize>(size))) {
    throw bad_input("{}: cannot read the file: {}", path.string(), std::strerror(errno));
  }
  return contents;
}

void write_file(const std::filesystem::path& path, std::string_view contents) {
  std::ofstream file(path, std::ios::binary);
  file << contents;
  file.close();
  if (!file) throw bad_input("{}: cannot write the file: {}", path.string(), std::strerror(errno));
}

}  // namespace selvage

#include "dg/aligned_array.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace selvage::dg {

AlignedArray::AlignedArray(std::size_t size) {
  constexpr std::size_t cache_line = 64;
  constexpr std::size_t huge_page = 2 << 20;
  const std::size_t wanted = size * sizeof(double);
  const std::size_t alignment = wanted >= huge_page / 2 ? huge_page : cache_line;
  const std::size_t bytes = (wanted / alignment + 1) * alignment;
  values_.reset(static_cast<double*>(std::aligned_alloc(alignment, bytes)));
  if (!values_) throw std::bad_alloc();
  // Only advice: without huge pages the kernel is slower, and no less right.
  if (alignment == huge_page) madvise(values_.get(), bytes, MADV_HUGEPAGE);
  std::fill_n(values_.get(), size, 0.0);
}

}  // namespace selvage::dg

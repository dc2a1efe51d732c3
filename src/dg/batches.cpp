#include "dg/batches.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace selvage::dg {
namespace {

std::vector<Point> centres_of(const grid::Subdomain& subdomain) {
  std::vector<Point> centres(subdomain.cells());
  for (int cell = 0; cell < subdomain.cells(); ++cell) {
    const std::span<const Point> points = subdomain.cell_points(cell);
    for (int d = 0; d < 3; ++d) centres[cell][d] = (points.front()[d] + points.back()[d]) / 2;
  }
  return centres;
}

// Row by row, so that a batch's neighbours across the rows are whole batches. The rows run along
// the direction that other ranks cut least.
void order_in_rows(const grid::Subdomain& subdomain, const std::vector<Point>& centres,
                   std::vector<int>& cells) {
  if (cells.empty()) return;
  std::array<int, 3> cut{};
  for (const grid::CellFace& shared : subdomain.halo_faces) ++cut[shared.face / 2];
  std::vector<int> axes{0, 1, 2};
  axes.resize(subdomain.dimension);
  std::stable_sort(axes.begin(), axes.end(), [&](int a, int b) { return cut[a] < cut[b]; });

  std::vector<std::array<int, 4>> keys;
  keys.reserve(cells.size());
  for (const int cell : cells) {
    std::array<int, 4> key{0, 0, 0, cell};
    for (int i = 0; i < subdomain.dimension; ++i) {
      const int d = axes[i];
      const double offset = (centres[cell][d] - centres[0][d]) / (*subdomain.box_cell_size)[d];
      key[2 - i] = static_cast<int>(std::lround(offset));
    }
    keys.push_back(key);
  }
  std::sort(keys.begin(), keys.end());
  std::transform(keys.begin(), keys.end(), cells.begin(), [](const auto& key) { return key[3]; });
}

// Halves the cells along their widest extent, down to single batches, which keeps neighbours close.
void order_by_bisection(const std::vector<Point>& centres, int lanes, std::span<int> cells) {
  if (std::ssize(cells) <= lanes) return;
  Point extent{};
  for (int d = 0; d < 3; ++d) {
    const auto [low, high] = std::minmax_element(
        cells.begin(), cells.end(), [&](int a, int b) { return centres[a][d] < centres[b][d]; });
    extent[d] = centres[*high][d] - centres[*low][d];
  }
  const auto axis = std::max_element(extent.begin(), extent.end()) - extent.begin();
  const std::size_t half = (cells.size() / lanes + 1) / 2 * lanes;
  std::nth_element(cells.begin(), cells.begin() + half, cells.end(),
                   [&](int a, int b) { return centres[a][axis] < centres[b][axis]; });
  order_by_bisection(centres, lanes, cells.first(half));
  order_by_bisection(centres, lanes, cells.subspan(half));
}

}  // namespace

Batches::Batches(const grid::Subdomain& subdomain, int lanes)
    : lanes_(lanes), places_(subdomain.cells()) {
  std::vector<bool> needs_halo(subdomain.cells());
  for (const grid::CellFace& shared : subdomain.halo_faces) needs_halo[shared.cell] = true;
  const std::vector<Point> centres = centres_of(subdomain);

  for (const bool border : {false, true}) {
    if (border) interior_count_ = count();
    std::vector<int> cells;
    for (int cell = 0; cell < subdomain.cells(); ++cell) {
      if (needs_halo[cell] == border) cells.push_back(cell);
    }
    if (subdomain.box_cell_size) {
      order_in_rows(subdomain, centres, cells);
    } else {
      order_by_bisection(centres, lanes, cells);
    }
    append(cells);
  }
}

void Batches::append(const std::vector<int>& cells) {
  for (const int cell : cells) {
    places_[cell] = static_cast<int>(cells_.size());
    cells_.push_back(cell);
  }
  while (cells_.size() % lanes_ != 0) cells_.push_back(cells.back());
}

}  // namespace selvage::dg

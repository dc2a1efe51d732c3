#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "dg/face_plan.hpp"
#include "dg/problem.hpp"

// What passes between the kernel, which is built for one instruction set, and the rest, which is
// built for any processor.
namespace selvage::dg {

class SourceTerm;

using Square = std::array<std::array<double, max_order>, max_order>;

// What stays the same for a whole run.
struct Constants {
  physics::Equation equation;
  Scheme scheme;
  // A line's nodes gain volume[i][j] times the flux at node j (weak form), or between nodes i and
  // j (split form). Its end nodes lose `lift` times the outward flux of their face.
  Square volume{};
  double lift = 0;
  // The weak form's matrix as it acts on sums and on differences of mirrored nodes.
  Square even{};
  Square odd{};
  // The metrics of a box, whose cells are all alike.
  Point box_normal{};
  double box_inverse_jacobian = 0;
};

// Where a curved batch's metrics lie, counted in vectors: J grad(xi) as
// [direction][node][component], then 1 / J as [node]. At order 1 there is a "node" for each side.
struct MetricLayout {
  int dimension;
  int order;

  constexpr int normal_nodes() const { return order == 1 ? 2 : power(order, dimension); }
  constexpr int normal(int direction, int node) const {
    return (direction * normal_nodes() + node) * dimension;
  }
  constexpr int face_normal(int face, int face_node) const {
    return normal(face / 2, order == 1 ? face % 2 : cell_node(order, face, face_node));
  }
  constexpr int inverse_jacobian(int node) const { return normal(dimension, 0) + node; }
  constexpr int size() const { return inverse_jacobian(power(order, dimension)); }
};

// One pass over a range of batches. The arrays are laid out as [batch][node][variable][lane].
struct Sweep {
  const Constants* constants = nullptr;
  int first_batch = 0;
  int end_batch = 0;

  double* state = nullptr;
  double* increment = nullptr;         // the Runge-Kutta register, times the Jacobian
  const SourceTerm* source = nullptr;  // or null
  int field = 0;
  const double* metrics = nullptr;
  double* slots = nullptr;
  double* scratch = nullptr;
  const FaceTask* tasks = nullptr;
  const Piece* pieces = nullptr;
  const Piece* distant = nullptr;
  const int* first_distant = nullptr;
  const double* const* origins = nullptr;

  // increment = keep * increment + f(state), then state += advance * increment.
  double keep = 0;
  double advance = 0;
  bool measure_rate = false;
};

// Adds the source, times the Jacobian, to a batch's increment.
void add_source(const Sweep& sweep, std::ptrdiff_t batch, double* increment);

struct Kernel {
  // Both return the largest step rate of the batches' states; `update` only if asked to measure.
  double (*update)(const Sweep&) = nullptr;
  double (*step_rate)(const Sweep&) = nullptr;
  void (*pack)(const Sweep&, std::span<const PieceRange>, double* message) = nullptr;
  std::int64_t scratch_doubles = 0;
};

extern const int kernel_lanes;

// Each dimension and order is compiled in a file of its own.
template <int Dimension, int Order>
Kernel kernel_of(const Constants& constants, bool curved);

}  // namespace selvage::dg

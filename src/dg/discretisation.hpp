#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "dg/geometry.hpp"
#include "dg/problem.hpp"
#include "grid/subdomain.hpp"

namespace selvage::dg {

// The width of the vectors that the kernel was built for.
int simd_bits();

// Throws bad input, naming the CMake option, if this processor lacks the kernel's instructions.
void require_supported_processor();

// One rank's solution and the stages that advance it. It makes no MPI call. A stage is:
//   pack_traces, start the exchange, update_interior, finish the exchange, update_border.
class Discretisation {
 public:
  // Given `width` doubles for each halo face, returns the peers' doubles for the same faces.
  using SwapWithPeers =
      std::function<std::vector<double>(const std::vector<double>& mine, int width)>;

  // Calls `swap` equally often on every rank, and throws bad input only after the last call.
  // The subdomain must outlive this object.
  Discretisation(const grid::Subdomain& subdomain, Problem problem, const SwapWithPeers& swap);
  ~Discretisation();

  const grid::Subdomain& subdomain() const;
  const Problem& problem() const;
  const Geometry& geometry() const;

  // A cell's conserved variables as [node][variable], the first direction fastest.
  int values_per_cell() const;
  void read_cell(int cell, std::span<double> values) const;
  void write_cell(int cell, std::span<const double> values);
  void set_state(const Field& primitive, double time);

  // Between steps. Its values are added to the problem's source; an empty routine adds none.
  void set_source_routine(SourceRoutine routine);
  bool has_source() const;

  // A message holds this many doubles for each face shared with the peer.
  int values_per_face() const;

  // The buffers come one for each of the subdomain's peers.
  void pack_traces(std::span<double* const> outgoing) const;
  // `stage` counts from 0, and `time` is the start of the step.
  void update_interior(int stage, double time, double dt);
  void update_border(std::span<const double* const> incoming);

  // The step size is cfl divided by the largest of this over all ranks. It is infinite once the
  // state has left the physical range, and free of cost after a step's last stage.
  double step_rate();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace selvage::dg

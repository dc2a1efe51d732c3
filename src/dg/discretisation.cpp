#include "dg/discretisation.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "dg/boundary_states.hpp"
#include "dg/kernel_choice.hpp"
#include "dg/messages.hpp"
#include "dg/metrics.hpp"
#include "dg/source_term.hpp"
#include "numerics/runge_kutta.hpp"

namespace selvage::dg {
namespace {

// Advection's components do not interact, so each is a field of its own for a scalar kernel.
Shape shape_of(const Problem& problem) {
  const physics::Equation& equation = problem.equation;
  const int fields = equation.kind == physics::Equation::Kind::advection ? equation.components : 1;
  return {equation.dimension, problem.scheme.order, equation.variables() / fields, fields,
          kernel_lanes};
}

}  // namespace

void add_source(const Sweep& sweep, std::ptrdiff_t batch, double* increment) {
  sweep.source->add_to(sweep.field, static_cast<int>(batch), increment);
}

struct Discretisation::Parts {
  Parts(const grid::Subdomain& mesh_part, Problem posed, const SwapWithPeers& swap)
      : subdomain(mesh_part),
        problem(std::move(posed)),
        shape(shape_of(problem)),
        geometry(subdomain, shape.order),
        batches(subdomain, shape.lanes),
        metrics(subdomain.box_cell_size
                    ? BatchedArray(batches, shape.lanes, 0)
                    : curved_metrics(subdomain, geometry, batches, shape, swap)),
        constants(make_constants(problem, subdomain)),
        kernel(choose_kernel(constants, !subdomain.box_cell_size)),
        boundary(subdomain, problem, geometry, batches, shape,
                 [this](grid::CellFace face, int at) { return normal(face, at); }),
        plan(plan_faces(subdomain, batches, shape, boundary.faces())),
        messages(subdomain, shape, plan),
        state(batches, shape),
        increment(batches, shape),
        source(problem.source, geometry, batches, shape, subdomain.cells()),
        slots(shape.fields * plan.slots * shape.slot_doubles()),
        scratch(kernel.scratch_doubles),
        origins(first_peer + subdomain.peers.size()) {
    sweep.constants = &constants;
    sweep.metrics = metrics.data();
    sweep.scratch = scratch.data();
    sweep.tasks = plan.tasks.data();
    sweep.pieces = plan.pieces.data();
    sweep.distant = plan.distant.data();
    sweep.first_distant = plan.first_distant.data();
    sweep.origins = origins.data();
  }

  Point normal(grid::CellFace face, int at) const {
    if (!subdomain.box_cell_size) return outward_normal(metrics, shape, face, at);
    Point axis{};
    axis[face.face / 2] = face.face % 2 == 1 ? 1 : -1;
    return axis;
  }

  void select_field(int field) {
    origins[state_origin] = sweep.state = state[field].data();
    origins[slot_origin] = sweep.slots = &slots[field * plan.slots * shape.slot_doubles()];
    origins[boundary_origin] = boundary.data(field);
    sweep.increment = increment[field].data();
    sweep.source = source.active() ? &source : nullptr;
    sweep.field = field;
  }

  // Runs the kernel over the batches for each field, and returns the largest rate.
  double run(double (*pass)(const Sweep&), int first_batch, int end_batch,
             std::span<const double* const> incoming) {
    sweep.first_batch = first_batch;
    sweep.end_batch = end_batch;
    double largest = 0;
    for (int field = 0; field < shape.fields; ++field) {
      select_field(field);
      messages.receive(field, incoming, origins);
      largest = std::max(largest, pass(sweep));
    }
    return largest;
  }

  const grid::Subdomain& subdomain;
  const Problem problem;
  const Shape shape;
  const Geometry geometry;
  const Batches batches;
  const BatchedArray metrics;
  const Constants constants;
  const Kernel kernel;
  BoundaryStates boundary;
  const FacePlan plan;
  Messages messages;

  Fields state;
  Fields increment;
  SourceTerm source;
  AlignedArray slots;
  AlignedArray scratch;
  std::vector<const double*> origins;

  Sweep sweep;
  double interior_rate = 0;
  std::optional<double> rate;  // of the present state
};

Discretisation::Discretisation(const grid::Subdomain& subdomain, Problem problem,
                               const SwapWithPeers& swap)
    : parts_(std::make_unique<Parts>(subdomain, std::move(problem), swap)) {}

Discretisation::~Discretisation() = default;

const grid::Subdomain& Discretisation::subdomain() const { return parts_->subdomain; }
const Problem& Discretisation::problem() const { return parts_->problem; }
const Geometry& Discretisation::geometry() const { return parts_->geometry; }
int Discretisation::values_per_face() const { return parts_->shape.values_per_face(); }

int Discretisation::values_per_cell() const {
  return parts_->shape.nodes() * problem().equation.variables();
}

void Discretisation::read_cell(int cell, std::span<double> values) const {
  parts_->state.read(cell, 0, values.first(values_per_cell()));
}

void Discretisation::write_cell(int cell, std::span<const double> values) {
  parts_->state.write(cell, values);
  // The first stage multiplies the old increment by 0, which would not clear a NaN.
  parts_->increment.clear(cell);
  parts_->rate.reset();
}

void Discretisation::set_state(const Field& primitive, double time) {
  const physics::Equation& equation = problem().equation;
  const int variables = equation.variables();
  std::vector<double> values(values_per_cell());
  for (int cell = 0; cell < subdomain().cells(); ++cell) {
    const std::vector<Point> positions = geometry().positions(cell);
    for (int node = 0; node < std::ssize(positions); ++node) {
      const std::span<double> at_node(&values[node * variables], variables);
      primitive.evaluate(positions[node], time, at_node);
      equation.to_conserved(at_node);
    }
    write_cell(cell, values);
  }
}

void Discretisation::set_source_routine(SourceRoutine routine) {
  parts_->source.set_routine(std::move(routine));
}

bool Discretisation::has_source() const { return parts_->source.active(); }

void Discretisation::pack_traces(std::span<double* const> outgoing) const {
  Parts& parts = *parts_;
  for (int field = 0; field < parts.shape.fields; ++field) {
    parts.select_field(field);
    parts.messages.pack(field, parts.state[field], parts.kernel, parts.sweep, outgoing);
  }
}

void Discretisation::update_interior(int stage, double time, double dt) {
  Parts& parts = *parts_;
  const numerics::RungeKuttaStage& coefficients = numerics::runge_kutta[stage];
  const double stage_time = time + coefficients.c * dt;
  parts.boundary.update(parts.state, stage_time);
  parts.source.update(parts.state, stage_time);
  parts.sweep.keep = coefficients.a;
  parts.sweep.advance = coefficients.b * dt;
  parts.sweep.measure_rate = stage + 1 == std::ssize(numerics::runge_kutta);
  parts.rate.reset();
  parts.interior_rate = parts.run(parts.kernel.update, 0, parts.batches.interior_count(), {});
}

void Discretisation::update_border(std::span<const double* const> incoming) {
  Parts& parts = *parts_;
  const double border_rate = parts.run(parts.kernel.update, parts.batches.interior_count(),
                                       parts.batches.count(), incoming);
  if (parts.sweep.measure_rate) parts.rate = std::max(parts.interior_rate, border_rate);
}

double Discretisation::step_rate() {
  Parts& parts = *parts_;
  if (!parts.rate) parts.rate = parts.run(parts.kernel.step_rate, 0, parts.batches.count(), {});
  return *parts.rate;
}

}  // namespace selvage::dg

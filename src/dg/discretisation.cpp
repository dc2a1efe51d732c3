#include "dg/discretisation.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "dg/boundary_states.hpp"
#include "dg/kernel_choice.hpp"
#include "dg/metrics.hpp"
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
        state(make_fields()),
        increment(make_fields()),
        slots(shape.fields * plan.slots * shape.slot_doubles()),
        leftovers(subdomain.peers.size() * shape.slot_doubles()),
        scratch(kernel.scratch_doubles),
        origins(first_peer + subdomain.peers.size()) {
    for (int face = 0; face < subdomain.faces_per_cell(); ++face) {
      for (int at = 0; at < shape.face_nodes(); ++at) {
        for (int v = 0; v < shape.variables; ++v) {
          const int entry = cell_node(shape.order, face, at) * shape.variables + v;
          trace_offsets[face].push_back(entry * shape.lanes);
        }
      }
    }
    if (problem.source.evaluate) prepare_source();

    sweep.constants = &constants;
    sweep.metrics = metrics.data();
    sweep.scratch = scratch.data();
    sweep.tasks = plan.tasks.data();
    sweep.pieces = plan.pieces.data();
    sweep.distant = plan.distant.data();
    sweep.first_distant = plan.first_distant.data();
    sweep.origins = origins.data();
    origins[leftover_origin] = leftovers.data();
  }

  Point normal(grid::CellFace face, int at) const {
    if (!subdomain.box_cell_size) return outward_normal(metrics, shape, face, at);
    Point axis{};
    axis[face.face / 2] = face.face % 2 == 1 ? 1 : -1;
    return axis;
  }

  std::vector<BatchedArray> make_fields() const {
    std::vector<BatchedArray> fields;
    fields.reserve(shape.fields);
    for (int field = 0; field < shape.fields; ++field) {
      fields.emplace_back(batches, shape.lanes, shape.nodes() * shape.variables);
    }
    return fields;
  }

  // Where entry `entry` of a field lies among a cell's [node][variable] values.
  int place_in_cell(int field, int entry) const { return entry * shape.fields + field; }

  void store(std::vector<BatchedArray>& fields, int cell, std::span<const double> values) const {
    for (int field = 0; field < shape.fields; ++field) {
      // Adding 0 turns -0 into 0, whose sign could otherwise come to depend on the partition.
      fields[field].set(cell, 0, shape.nodes() * shape.variables,
                        [&](int entry) { return values[place_in_cell(field, entry)] + 0.0; });
    }
  }

  void prepare_source() {
    source = make_fields();
    source_values.resize(shape.nodes() * problem.equation.variables());
    for (int cell = 0; cell < subdomain.cells(); ++cell) {
      SourceNodes nodes{geometry.positions(cell), geometry.jacobians(cell)};
      if (problem.source.depends_on_time) {
        source_nodes.push_back(std::move(nodes));
      } else {
        evaluate_source(cell, nodes, 0);
      }
    }
  }

  struct SourceNodes {
    std::vector<Point> positions;
    std::vector<double> jacobians;
  };

  void evaluate_source(int cell, const SourceNodes& nodes, double time) {
    const int variables = problem.equation.variables();
    for (int node = 0; node < std::ssize(nodes.positions); ++node) {
      const std::span<double> values(&source_values[node * variables], variables);
      problem.source.evaluate(nodes.positions[node], time, values);
      for (double& value : values) value *= nodes.jacobians[node];
    }
    store(source, cell, source_values);
  }

  void select_field(int field) {
    origins[state_origin] = sweep.state = state[field].data();
    origins[slot_origin] = sweep.slots = &slots[field * plan.slots * shape.slot_doubles()];
    origins[boundary_origin] = boundary.data(field);
    sweep.increment = increment[field].data();
    sweep.source = source.empty() ? nullptr : source[field].data();
  }

  // A message holds each field in turn. A field's faces go a vector's worth at a time, and the few
  // left over follow one by one.
  void pack(int field, std::span<double* const> outgoing) {
    select_field(field);
    const std::ptrdiff_t face_values = shape.face_nodes() * shape.variables;
    const PieceRange* ranges = plan.outgoing.data();
    const grid::CellFace* faces = subdomain.halo_faces.data();
    for (std::size_t peer = 0; peer < outgoing.size(); ++peer) {
      const int count = subdomain.peers[peer].faces;
      const std::size_t vectors = count / shape.lanes;
      double* message = outgoing[peer] + field * face_values * count;
      kernel.pack(sweep, {ranges, vectors}, message);
      message += vectors * shape.slot_doubles();
      for (const grid::CellFace& face : std::span(faces, count).subspan(vectors * shape.lanes)) {
        const double* start = state[field].start(face.cell);
        for (const int offset : trace_offsets[face.face]) *message++ = start[offset];
      }
      ranges += vectors;
      faces += count;
    }
  }

  void receive(int field, std::span<const double* const> incoming) {
    const std::ptrdiff_t face_values = shape.face_nodes() * shape.variables;
    for (std::size_t peer = 0; peer < incoming.size(); ++peer) {
      const int count = subdomain.peers[peer].faces;
      const double* message = incoming[peer] + field * face_values * count;
      origins[first_peer + peer] = message;
      message += count / shape.lanes * shape.slot_doubles();
      for (int lane = 0; lane < count % shape.lanes; ++lane) {
        double* padded = &leftovers[peer * shape.slot_doubles() + lane];
        for (int i = 0; i < face_values; ++i) padded[i * shape.lanes] = *message++;
      }
    }
  }

  // Runs the kernel over the batches for each field, and returns the largest rate.
  double run(double (*pass)(const Sweep&), int first_batch, int end_batch,
             std::span<const double* const> incoming) {
    sweep.first_batch = first_batch;
    sweep.end_batch = end_batch;
    double largest = 0;
    for (int field = 0; field < shape.fields; ++field) {
      select_field(field);
      receive(field, incoming);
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

  std::vector<BatchedArray> state;
  std::vector<BatchedArray> increment;
  std::vector<BatchedArray> source;
  std::vector<SourceNodes> source_nodes;  // kept only for a source that changes
  std::vector<double> source_values;      // of one cell
  AlignedArray slots;
  AlignedArray leftovers;  // of the field in hand
  AlignedArray scratch;
  std::vector<const double*> origins;
  std::array<std::vector<int>, 6> trace_offsets;  // of each face's values, from a cell's start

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
  const Shape& shape = parts_->shape;
  const int entries = shape.nodes() * shape.variables;
  for (int field = 0; field < shape.fields; ++field) {
    const double* start = parts_->state[field].start(cell);
    for (int entry = 0; entry < entries; ++entry) {
      values[parts_->place_in_cell(field, entry)] = start[entry * shape.lanes];
    }
  }
}

void Discretisation::write_cell(int cell, std::span<const double> values) {
  Parts& parts = *parts_;
  parts.store(parts.state, cell, values);
  // The first stage multiplies the old increment by 0, which would not clear a NaN.
  for (BatchedArray& field : parts.increment) {
    field.set(cell, 0, parts.shape.nodes() * parts.shape.variables, [](int) { return 0.0; });
  }
  parts.rate.reset();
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

void Discretisation::pack_traces(std::span<double* const> outgoing) const {
  for (int field = 0; field < parts_->shape.fields; ++field) parts_->pack(field, outgoing);
}

void Discretisation::update_interior(int stage, double time, double dt) {
  Parts& parts = *parts_;
  const numerics::RungeKuttaStage& coefficients = numerics::runge_kutta[stage];
  const double stage_time = time + coefficients.c * dt;
  parts.boundary.update(parts.state, stage_time);
  for (int cell = 0; cell < std::ssize(parts.source_nodes); ++cell) {
    parts.evaluate_source(cell, parts.source_nodes[cell], stage_time);
  }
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

#include "solver/dg/discretisation.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "solver/dg/blending.hpp"
#include "solver/dg/boundaries.hpp"
#include "solver/dg/cell_sums.hpp"
#include "solver/dg/kernel_choice.hpp"
#include "solver/dg/loads.hpp"
#include "solver/dg/messages.hpp"
#include "solver/dg/metrics.hpp"
#include "solver/dg/sound_damping.hpp"
#include "solver/dg/source_term.hpp"
#include "solver/dg/viscous_terms.hpp"
#include "solver/numerics/runge_kutta.hpp"

namespace selvage::dg {
namespace {

Shape shape_of(const Problem& problem) {
  const physics::Equation& equation = problem.equation;
  return {equation.dimension, problem.scheme.order, equation.variables() / equation.fields(),
          equation.fields(), kernel_lanes};
}

}  // namespace

void add_source(const Sweep& sweep, std::ptrdiff_t batch, double* increment) {
  sweep.source->add_to(sweep.field, static_cast<int>(batch), increment);
}

struct Discretisation::Parts {
  using Outgoing = std::span<double* const>;
  using Incoming = std::span<const double* const>;

  Parts(const grid::Subdomain& mesh_part, Problem posed, MetricForm form)
      : subdomain(mesh_part),
        problem(std::move(posed)),
        shape(shape_of(problem)),
        geometry(subdomain, shape.order),
        batches(subdomain, shape.lanes),
        metrics(subdomain, geometry, batches, shape, form),
        constants(make_constants(problem, form)),
        kernel(choose_kernel(constants)),
        boundary(subdomain, problem, geometry, batches, metrics, shape),
        plan(plan_faces(subdomain, batches, shape, boundary.faces())),
        messages(subdomain, batches, shape, kernel.pack_states),
        state(batches, shape),
        increment(batches, shape),
        source(problem, geometry, batches, shape, subdomain.cells()),
        slots(shape.fields * plan.slots * shape.slot_doubles()),
        scratch(kernel.scratch_doubles),
        formed_normals(shape.order * shape.dimension * shape.lanes),
        origins(first_peer + subdomain.peers.size()) {
    if (problem.scheme.blends()) blending.emplace(subdomain, batches, shape.lanes);
    if (problem.equation.is_viscous())
      viscosity.emplace(subdomain, batches, boundary, plan, shape, kernel);
    sweep.constants = &constants;
    sweep.metrics = metrics.data();
    sweep.scratch = scratch.data();
    sweep.formed_normals = formed_normals.data();
    sweep.tasks = plan.tasks.data();
    sweep.pieces = plan.pieces.data();
    sweep.distant = plan.distant.view(origins.data());
    sweep.origins = origins.data();
  }

  void pack_states(Outgoing outgoing) {
    for (int field = 0; field < shape.fields; ++field)
      messages.pack(field, state[field].data(), outgoing);
    if (blending) current_blending().pack(outgoing, shape.values_per_face());
  }

  // For sound through the mesh, roughly.
  double local_steps_to_cross(double dt) const {
    const double cells = std::pow(subdomain.global_cells, 1.0 / shape.dimension);
    return cells * shape.order * shape.dimension / (dt * fastest_rate);
  }

  void begin_stage(const numerics::RungeKuttaStage& stage, double time, double dt) {
    const double stage_time = time + stage.c * dt;
    boundary.update_states(state, stage_time);
    if (blending) current_blending();
    const double step = dt * (sweep.cell_rates ? fastest_rate : 1);
    if (sweep.cell_rates) {
      boundary.memory().advance_in_steps(stage, local_steps_to_cross(dt));
    } else {
      boundary.memory().advance(stage, dt);
    }
    source.update(state, stage_time, step, sweep.cell_rates);
    sweep.keep = stage.a;
    sweep.advance = stage.b * dt * (sweep.cell_rates ? fastest_rate : 1);
    sweep.deferral = numerics::deferral(static_cast<int>(&stage - numerics::runge_kutta.data()));
    sweep.measure_rate = &stage == &numerics::runge_kutta.back();
    rate.reset();
  }

  void receive_states(Incoming incoming) {
    incoming_states.assign(incoming.begin(), incoming.end());
    if (blending) blending->receive(incoming, shape.values_per_face());
  }

  // Spoils those batches' increments, which the next step does not keep.
  void find_viscous_fluxes(std::span<const grid::CellFace> faces, Incoming incoming) {
    std::vector<bool> wanted(batches.count());
    for (const grid::CellFace& face : faces) wanted[batches.batch_of(face.cell)] = true;
    incoming_states.assign(incoming.begin(), incoming.end());
    sweep.keep = 0;
    for (int batch = 0; batch < batches.count(); ++batch) {
      if (wanted[batch]) viscosity->prepare_alone(sweep_of(0), batch);
    }
    incoming_states.clear();
  }

  // Leaves them in the scratch, as [node][component][direction][lane].
  void find_gradients(int batch, double time) {
    kernel.velocity_gradients(sweep_of(0), batch);
    if (!viscosity) return;
    boundary.update_given(time);
    boundary.add_wall_jumps(batch, state, metrics, constants.lift, scratch.data());
  }

  void note_written_state() {
    rate.reset();
    blending_is_current = false;
  }

  // An update leaves the factors of its new state, so only a state that was written needs this.
  Blending& current_blending() {
    if (!blending_is_current) {
      run(kernel.find_shocks, 0, batches.count());
      blending->advance();
      blending_is_current = true;
    }
    return *blending;
  }

  Sweep& sweep_of(int field) {
    sweep.field = field;
    sweep.is_last_field = field == shape.fields - 1;
    sweep.source = source.active() ? &source : nullptr;
    if (blending) blending->lend_to(sweep);
    origins[state_origin] = sweep.state = state[field].data();
    origins[slot_origin] = sweep.slots = &slots[field * plan.slots * shape.slot_doubles()];
    origins[boundary_origin] = boundary.states(field);
    sweep.increment = increment[field].data();
    messages.receive(field, incoming_states, origins);
    if (viscosity) viscosity->lend_to(sweep, origins);
    return sweep;
  }

  // Runs the function over the batches for each field, and returns its largest result.
  double run(Kernel::Function function, int first_batch, int end_batch) {
    sweep.first_batch = first_batch;
    sweep.end_batch = end_batch;
    double largest = 0;
    for (int field = 0; field < shape.fields; ++field) {
      largest = std::max(largest, function(sweep_of(field)));
    }
    return largest;
  }

  const grid::Subdomain& subdomain;
  const Problem problem;
  const Shape shape;
  const Geometry geometry;
  const Batches batches;
  Metrics metrics;
  const Constants constants;
  const Kernel kernel;
  Boundaries boundary;
  const FacePlan plan;
  Messages messages;

  Fields state;
  Fields increment;
  SourceTerm source;
  AlignedArray slots;
  AlignedArray scratch;
  AlignedArray formed_normals;
  std::vector<const double*> origins;
  std::optional<ViscousTerms> viscosity;
  std::optional<Blending> blending;
  bool blending_is_current = false;

  AlignedArray cell_rates;
  double fastest_rate = 0;
  std::optional<SoundDamping> damping;

  int pass = 0;
  std::vector<const double*> incoming_states;  // of the stage under way, once they have come
  Sweep sweep;
  double interior_rate = 0;
  std::optional<double> rate;  // of the present state
};

Discretisation::Discretisation(const grid::Subdomain& subdomain, Problem problem, MetricForm form)
    : parts_(std::make_unique<Parts>(subdomain, std::move(problem), form)) {}

Discretisation::~Discretisation() = default;

int Discretisation::normal_values_per_face() const { return parts_->metrics.values_per_face(); }
std::vector<double> Discretisation::halo_normals() const { return parts_->metrics.halo_normals(); }

void Discretisation::agree_on_normals(std::span<const double> of_peers) {
  parts_->metrics.agree_with_peers(of_peers);
}

const grid::Subdomain& Discretisation::subdomain() const { return parts_->subdomain; }
const Problem& Discretisation::problem() const { return parts_->problem; }
const Geometry& Discretisation::geometry() const { return parts_->geometry; }
const Batches& Discretisation::batches() const { return parts_->batches; }
const Fields& Discretisation::state() const { return parts_->state; }
BoundaryMemory& Discretisation::boundary_memory() { return parts_->boundary.memory(); }
const BoundaryMemory& Discretisation::boundary_memory() const { return parts_->boundary.memory(); }

const SoundDamping* Discretisation::sound_damping() const {
  return parts_->damping ? &*parts_->damping : nullptr;
}

SoundDamping& Discretisation::begin_sound_damping() {
  Parts& parts = *parts_;
  return parts.damping ? *parts.damping : parts.damping.emplace(parts.batches, parts.shape);
}

void Discretisation::forget_the_past() {
  parts_->boundary.memory().set(false);
  parts_->damping.reset();
}

int Discretisation::values_per_cell() const {
  return parts_->shape.nodes() * problem().equation.variables();
}

std::vector<int> Discretisation::cells_as_stored() const {
  std::vector<int> cells;
  cells.reserve(subdomain().cells());
  for (int batch = 0; batch < batches().count(); ++batch) {
    for (int lane = 0; lane < parts_->shape.lanes; ++lane) {
      const int cell = batches().cell(batch, lane);
      if (batches().lane_of(cell) == lane) cells.push_back(cell);
    }
  }
  return cells;
}

void Discretisation::read_cell(int cell, std::span<double> values) const {
  parts_->state.read(cell, 0, values.first(values_per_cell()));
}

void Discretisation::write_cell(int cell, std::span<const double> values) {
  parts_->state.write(cell, values);
  // The first stage multiplies the old increment by 0, which would not clear a NaN.
  parts_->increment.clear(cell);
  parts_->note_written_state();
  parts_->pass = 0;
  parts_->incoming_states.clear();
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

void Discretisation::read_gradients(int cell, double time, std::span<Point> gradients) const {
  Parts& parts = *parts_;
  parts.find_gradients(parts.batches.batch_of(cell), time);
  const double* next = &parts.scratch[parts.batches.lane_of(cell)];
  for (Point& gradient : gradients) {
    gradient = {};
    for (int d = 0; d < parts.shape.dimension; ++d, next += parts.shape.lanes) gradient[d] = *next;
  }
}

Integrals Discretisation::integrals() const {
  Parts& parts = *parts_;
  const int variables = parts.shape.variables;
  const std::vector<ExactSum> none(parts.shape.fields * variables);
  Integrals totals{none, none, {}, {}};
  for (int field = 0; field < parts.shape.fields; ++field) {
    std::vector<ExactSum*> sums;
    for (std::vector<ExactSum>* each : {&totals.conserved, &totals.magnitudes}) {
      for (int v = 0; v < variables; ++v) sums.push_back(&(*each)[field * variables + v]);
    }
    sums.insert(sums.end(), {&totals.kinetic_energy, &totals.entropy});
    add_over_cells(parts.batches, parts.shape.lanes, sums,
                   std::bind_front(parts.kernel.integrate_state, std::cref(parts.sweep_of(field))));
  }
  return totals;
}

GradientIntegrals Discretisation::gradient_integrals(double time) const {
  Parts& parts = *parts_;
  GradientIntegrals totals;
  add_over_cells(parts.batches, parts.shape.lanes,
                 std::array{&totals.enstrophy, &totals.dissipation},
                 [&](int batch, double* sums, std::ptrdiff_t stride) {
                   parts.find_gradients(batch, time);
                   parts.kernel.integrate_gradients(parts.sweep, batch, sums, stride);
                 });
  return totals;
}

void Discretisation::scale_state(double factor) {
  Parts& parts = *parts_;
  for (int field = 0; field < parts.shape.fields; ++field) {
    for (double& value :
         std::span(parts.state[field].data(), parts.shape.start_of(parts.batches.count()))) {
      value *= factor;
    }
  }
  parts.note_written_state();
}

void Discretisation::take_local_steps(double fastest_rate) {
  Parts& parts = *parts_;
  parts.fastest_rate = fastest_rate;
  if (parts.sweep.cell_rates) return;
  parts.cell_rates = AlignedArray(std::size_t{1} * parts.batches.count() * parts.shape.lanes);
  parts.sweep.cell_rates = parts.cell_rates.data();
  parts.rate.reset();
  step_rate();
}

void Discretisation::damp_sound(double dt) {
  Parts& parts = *parts_;
  begin_sound_damping().apply(parts.problem.equation, parts.state, parts.local_steps_to_cross(dt),
                              parts.cell_rates.data(), parts.fastest_rate);
  parts.note_written_state();
}

std::vector<Load> Discretisation::boundary_loads(std::span<const grid::CellFace> faces, double time,
                                                 std::span<const double* const> incoming) const {
  Parts& parts = *parts_;
  parts.boundary.update_states(parts.state, time);
  if (parts.viscosity) parts.find_viscous_fluxes(faces, incoming);
  return find_loads(
      faces, {parts.constants, parts.kernel.node_flux, parts.shape, parts.geometry, parts.metrics,
              parts.state, parts.boundary, parts.viscosity.has_value()});
}

void Discretisation::visit_boundary_states(double time, const StatePairs& visit) const {
  Parts& parts = *parts_;
  parts.boundary.update_states(parts.state, time);
  std::vector<double> inside(problem().equation.variables());
  std::vector<double> outside(inside.size());
  for (std::size_t index = 0; index < parts.boundary.faces().size(); ++index) {
    const auto [cell, face] = parts.boundary.faces()[index];
    for (int at = 0; at < parts.shape.face_nodes(); ++at) {
      parts.state.read(cell, cell_node(parts.shape.order, face, at), inside);
      parts.boundary.read_outside(index, at, outside);
      visit(inside, outside);
    }
  }
}

double Discretisation::blending(int cell) const {
  return parts_->blending ? parts_->current_blending().of_cell(cell) : 0;
}

int Discretisation::passes() const { return parts_->viscosity ? 2 : 1; }
int Discretisation::pass() const { return parts_->pass; }

int Discretisation::values_per_face(int pass) const {
  if (pass == 1) return parts_->viscosity->values_per_face();
  return parts_->shape.values_per_face() + (parts_->blending ? 1 : 0);
}

void Discretisation::pack_traces(std::span<double* const> outgoing) const {
  parts_->pass == 0 ? parts_->pack_states(outgoing) : parts_->viscosity->pack(outgoing);
}

void Discretisation::update_interior(int stage, double time, double dt) {
  Parts& parts = *parts_;
  if (parts.pass == 0) parts.begin_stage(numerics::runge_kutta[stage], time, dt);
  if (!parts.viscosity) {
    parts.interior_rate = parts.run(parts.kernel.update, 0, parts.batches.interior_count());
  } else if (parts.pass == 0) {
    parts.viscosity->prepare_near_border(parts.sweep_of(0));
  } else {
    parts.interior_rate = parts.viscosity->update_interior(parts.sweep_of(0));
  }
}

void Discretisation::update_border(std::span<const double* const> incoming) {
  Parts& parts = *parts_;
  parts.pass == 0 ? parts.receive_states(incoming) : parts.viscosity->receive(incoming);
  if (++parts.pass < passes()) return parts.viscosity->prepare_border(parts.sweep_of(0));
  const double border_rate =
      parts.run(parts.kernel.update, parts.batches.interior_count(), parts.batches.count());
  parts.pass = 0;
  parts.incoming_states.clear();
  if (parts.blending) parts.blending->advance();
  if (parts.sweep.measure_rate) parts.rate = std::max(parts.interior_rate, border_rate);
}

double Discretisation::step_rate() {
  Parts& parts = *parts_;
  if (!parts.rate && parts.blending) parts.current_blending();
  if (!parts.rate) parts.rate = parts.run(parts.kernel.step_rate, 0, parts.batches.count());
  return *parts.rate;
}

}  // namespace selvage::dg

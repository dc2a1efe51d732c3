#include "solver/dg/source_term.hpp"

#include <algorithm>
#include <utility>

#include "solver/dg/expression.hpp"

namespace selvage::dg {

SourceTerm::SourceTerm(const Problem& problem, const Geometry& geometry, const Batches& batches,
                       const Shape& shape, int cells)
    : geometry_(geometry),
      batches_(batches),
      shape_(shape),
      cells_(cells),
      depends_on_time_(problem.source.depends_on_time) {
  if (!problem.sponge.targets.empty()) {
    store_jacobians();
    sponge_.emplace(problem.sponge, geometry, batches, shape);
    fastest_.resize(shape.lanes);
  }
  const Field& source = problem.source;
  if (!source.evaluate) return;
  store_jacobians();
  const std::int64_t nodes = shape.nodes();
  const std::int64_t vectors = batches.count() * nodes;
  formulas_.emplace(source, shape.fields * shape.variables, vectors);
  for (int batch = 0; batch < batches.count(); ++batch) {
    formulas_->set_points(batch * nodes, batch_positions(geometry, batches, batch, shape.lanes));
  }
  if (source.expression && source.expression->uses_state()) {
    state_columns_.resize(shape.fields * shape.variables);
  }
  if (shape.fields > 1) ahead_ = AlignedArray(shape.fields * vectors * shape.lanes);
}

void SourceTerm::store_jacobians() {
  if (cells_ == 0 || !common_jacobian_.empty()) return;
  const double first = geometry_.jacobians(0).front();
  common_jacobian_.assign(shape_.lanes, first);
  const auto differs = [&](double jacobian) { return jacobian != first; };
  int cell = 0;
  while (cell < cells_ && std::ranges::none_of(geometry_.jacobians(cell), differs)) ++cell;
  if (cell == cells_) return;
  jacobians_.emplace(batches_, shape_.lanes, shape_.nodes());
  for (cell = 0; cell < cells_; ++cell) {
    const std::vector<double> values = geometry_.jacobians(cell);
    jacobians_->set(cell, 0, shape_.nodes(), [&](int node) { return values[node]; });
  }
}

Column SourceTerm::jacobians(int batch, int node) const {
  if (!jacobians_) return {common_jacobian_.data(), 0};
  return {jacobians_->data() + (std::int64_t{batch} * shape_.nodes() + node) * shape_.lanes,
          shape_.lanes};
}

std::span<const Column> SourceTerm::evaluate(std::int64_t first, int count) const {
  const int step = shape_.variables * shape_.lanes;
  for (int i = 0; i < std::ssize(state_columns_); ++i) {
    const double* const field = (*state_)[i / shape_.variables].data();
    state_columns_[i] = {field + first * step + i % shape_.variables * shape_.lanes, step};
  }
  return formulas_->evaluate(first, count, state_columns_);
}

void SourceTerm::set_routine(SourceRoutine routine) {
  if (!routine) return routine_.reset();
  if (routine_) return routine_->replace(std::move(routine));
  store_jacobians();
  routine_.emplace(std::move(routine), geometry_, batches_, shape_);
}

void SourceTerm::update(const Fields& state, double time, double step, const double* cell_rates) {
  state_ = &state;
  step_ = step;
  cell_rates_ = cell_rates;
  if (sponge_) sponge_->set_time(time);
  if (formulas_) {
    formulas_->set_time(time);
    if (shape_.fields > 1 && (depends_on_time_ || !ahead_is_set_)) evaluate_ahead();
  }
  if (routine_) routine_->begin_stage(state, time);
}

void SourceTerm::evaluate_ahead() {
  const std::int64_t vectors = std::int64_t{batches_.count()} * shape_.nodes();
  for (std::int64_t first = 0; first < vectors; first += FieldEvaluator::block) {
    const int count =
        static_cast<int>(std::min<std::int64_t>(FieldEvaluator::block, vectors - first));
    const std::span<const Column> columns = evaluate(first, count);
    for (int field = 0; field < shape_.fields; ++field) {
      copy_column(columns[field], count, &ahead_[(field * vectors + first) * shape_.lanes]);
    }
  }
  ahead_is_set_ = true;
}

void SourceTerm::add_to(int field, int batch, double* increment) const {
  const int nodes = shape_.nodes();
  const int lanes = shape_.lanes;
  const int step = shape_.variables * lanes;
  const std::int64_t first = std::int64_t{batch} * nodes;
  if (formulas_ && shape_.fields > 1) {
    const std::int64_t start = std::int64_t{field} * batches_.count() * nodes + first;
    add_products({&ahead_[start * lanes], lanes}, jacobians(batch, 0), nodes, increment, step);
  } else if (formulas_) {
    for (int node = 0; node < nodes; node += FieldEvaluator::block) {
      const int count = std::min(FieldEvaluator::block, nodes - node);
      const std::span<const Column> columns = evaluate(first + node, count);
      for (int v = 0; v < shape_.variables; ++v) {
        if (formulas_->is_zero(v)) continue;
        add_products(columns[v], jacobians(batch, node), count, increment + node * step + v * lanes,
                     step);
      }
    }
  }
  if (sponge_) {
    for (int lane = 0; lane < lanes; ++lane) {
      fastest_[lane] = (cell_rates_ ? cell_rates_[batch * lanes + lane] : 1) / step_;
    }
    sponge_->add_to(field, batch, (*state_)[field].data() + first * step, jacobians(batch, 0),
                    fastest_.data(), increment);
  }
  if (!routine_) return;
  const double* const values = routine_->of(field, batch);
  for (int v = 0; v < shape_.variables; ++v) {
    add_products({values + v * lanes, step}, jacobians(batch, 0), nodes, increment + v * lanes,
                 step);
  }
}

}  // namespace selvage::dg

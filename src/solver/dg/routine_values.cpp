#include "solver/dg/routine_values.hpp"

#include <algorithm>
#include <utility>

namespace selvage::dg {

RoutineValues::RoutineValues(SourceRoutine routine, const Geometry& geometry,
                             const Batches& batches, const Shape& shape)
    : routine_(std::move(routine)),
      batches_(batches),
      shape_(shape),
      values_(shape.fields * shape.start_of(shape.fields > 1 ? batches.count() : 1)),
      cell_state_(shape.nodes() * shape.fields * shape.variables),
      cell_source_(cell_state_.size()) {
  positions_.reserve(std::int64_t{batches.count()} * shape.lanes * shape.nodes() * shape.dimension);
  for (int batch = 0; batch < batches.count(); ++batch) {
    for (int lane = 0; lane < shape.lanes; ++lane) {
      for (const Point& x : geometry.positions(batches.cell(batch, lane))) {
        positions_.insert(positions_.end(), x.begin(), x.begin() + shape.dimension);
      }
    }
  }
}

// Several fields are swept in turn, so theirs are worked out ahead.
void RoutineValues::begin_stage(const Fields& state, double time) {
  state_ = &state;
  time_ = time;
  for (int batch = 0; shape_.fields > 1 && batch < batches_.count(); ++batch) call(batch);
}

const double* RoutineValues::of(int field, int batch) {
  if (shape_.fields == 1) call(batch);
  return place(field, batch);
}

double* RoutineValues::place(int field, int batch) const {
  return &values_[shape_.fields == 1 ? 0 : shape_.start_of(field * batches_.count() + batch)];
}

void RoutineValues::call(int batch) {
  const std::size_t width = shape_.nodes() * shape_.dimension;
  const int lanes = shape_.lanes;
  for (int lane = 0; lane < lanes; ++lane) {
    const int cell = batches_.cell(batch, lane);
    if (lane == 0 || cell != batches_.cell(batch, lane - 1)) {
      state_->read(cell, 0, cell_state_);
      std::ranges::fill(cell_source_, 0.0);
      routine_(cell, time_, std::span(positions_).subspan((batch * lanes + lane) * width, width),
               cell_state_, cell_source_);
    }
    for (int field = 0; field < shape_.fields; ++field) {
      double* to = place(field, batch) + lane;
      for (std::size_t i = field; i < cell_source_.size(); i += shape_.fields, to += lanes) {
        *to = cell_source_[i] + 0.0;
      }
    }
  }
}

}  // namespace selvage::dg

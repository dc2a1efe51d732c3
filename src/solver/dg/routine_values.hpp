#pragma once

#include <utility>
#include <vector>

#include "solver/dg/fields.hpp"
#include "solver/dg/geometry.hpp"
#include "solver/dg/problem.hpp"

namespace selvage::dg {

// What a program's source routine gives, which works cell by cell, laid out in batches.
class RoutineValues {
 public:
  RoutineValues(SourceRoutine routine, const Geometry& geometry, const Batches& batches,
                const Shape& shape);

  void replace(SourceRoutine routine) { routine_ = std::move(routine); }
  // The state must last until the stage's batches have been asked for.
  void begin_stage(const Fields& state, double time);
  // As [node][variable][lane], before the stage has changed that batch's state.
  const double* of(int field, int batch);

 private:
  void call(int batch);
  double* place(int field, int batch) const;

  SourceRoutine routine_;
  const Batches& batches_;
  Shape shape_;
  const Fields* state_ = nullptr;
  double time_ = 0;
  std::vector<double> positions_;  // [batch][lane][node][direction]
  AlignedArray values_;            // of one batch, or with several fields of all
  std::vector<double> cell_state_;
  std::vector<double> cell_source_;
};

}  // namespace selvage::dg

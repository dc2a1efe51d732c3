#pragma once

#include <optional>
#include <span>
#include <vector>

#include "solver/dg/field_evaluator.hpp"
#include "solver/dg/fields.hpp"
#include "solver/dg/geometry.hpp"
#include "solver/dg/routine_values.hpp"
#include "solver/dg/sponge.hpp"

namespace selvage::dg {

// The sum of the case's source, its sponge and a program's own routine. With none, it takes no
// memory.
class SourceTerm {
 public:
  SourceTerm(const Problem& problem, const Geometry& geometry, const Batches& batches,
             const Shape& shape, int cells);

  // Between steps. An empty routine removes the one before.
  void set_routine(SourceRoutine routine);
  bool active() const { return formulas_ || sponge_ || routine_; }

  // Once in a stage, while the state is still the stage's.
  // A cell's step is `step`, divided by its entry in `cell_rates` if there are such.
  void update(const Fields& state, double time, double step, const double* cell_rates);
  // Adds the source times the Jacobian to one batch's [node][variable][lane], before the stage
  // has changed that batch's state.
  void add_to(int field, int batch, double* increment) const;

 private:
  void store_jacobians();
  void evaluate_ahead();
  Column jacobians(int batch, int node) const;
  std::span<const Column> evaluate(std::int64_t first, int count) const;

  const Geometry& geometry_;
  const Batches& batches_;
  Shape shape_;
  int cells_;
  bool depends_on_time_;

  // Of the stage under way.
  const Fields* state_ = nullptr;
  double step_ = 0;
  const double* cell_rates_ = nullptr;

  std::optional<BatchedArray> jacobians_;  // none if all are alike
  std::vector<double> common_jacobian_;    // a vector
  mutable std::optional<FieldEvaluator> formulas_;
  mutable std::vector<Column> state_columns_;  // empty unless the formulas use the state
  // Several fields are swept in turn, so theirs are worked out ahead, as
  // [field][batch][node][lane].
  AlignedArray ahead_;
  bool ahead_is_set_ = false;

  mutable std::optional<Sponge> sponge_;
  mutable std::vector<double> fastest_;  // a vector

  mutable std::optional<RoutineValues> routine_;
};

}  // namespace selvage::dg

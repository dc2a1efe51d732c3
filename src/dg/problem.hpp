#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/point.hpp"
#include "dg/field.hpp"
#include "physics/equation.hpp"

namespace selvage::dg {

inline constexpr int max_order = 8;

enum class VolumeForm { weak, split };
enum class FaceFlux { rusanov, central, ranocha };

// The split form and the Ranocha flux exist for Euler only.
struct Scheme {
  int order = 4;  // nodes per direction
  VolumeForm volume = VolumeForm::weak;
  FaceFlux flux = FaceFlux::rusanov;
};

struct BoundaryCondition {
  physics::BoundaryType type = physics::BoundaryType::state;
  // For `state`, the primitive variables; for `outflow`, the pressure alone, or no function where
  // none is imposed.
  Field given;
};

struct Problem {
  physics::Equation equation;
  Scheme scheme;
  std::vector<BoundaryCondition> boundaries;  // one for each of the subdomain's
  Field source;                               // in conserved variables; may have no function
};

}  // namespace selvage::dg

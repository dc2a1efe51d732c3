#include "halo/arguments.hpp"

namespace selvage::halo {

Arguments::Arguments(std::span<const Field> fields, std::span<const Layout> layouts)
    : fields_(fields.begin(), fields.end()),
      layouts_(layouts.begin(), layouts.end()),
      axes_(fields.size()) {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    axes_[i].assign(fields[i].axes.begin(), fields[i].axes.end());
    fields_[i].axes = axes_[i];
    if (!layouts_[i].axes.empty()) layouts_[i].axes = axes_[i];
  }
}

}  // namespace selvage::halo

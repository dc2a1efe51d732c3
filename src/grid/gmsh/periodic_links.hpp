#pragma once

#include <string>
#include <vector>

#include "grid/gmsh/cell_builder.hpp"
#include "grid/seams.hpp"

namespace selvage::grid::gmsh {

// Joins the open faces that the file's $Periodic section makes translated copies of others, and
// notes those that it cannot.
void join_periodic_links(const File& file, const CellBuilder& builder, Seams& seams,
                         std::vector<std::string>& notes);

}  // namespace selvage::grid::gmsh

#include "grid/gmsh/periodic_links.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace selvage::grid::gmsh {
namespace {

// From the copy to the original, if that is all the link does.
std::optional<Point> translation_of(const PeriodicLink& link, const std::vector<Point>& nodes) {
  Point shift{};
  if (link.affine) {
    for (int row = 0; row < 3; ++row) {
      for (int column = 0; column < 3; ++column) {
        const double identity = row == column ? 1 : 0;
        if (!(std::abs((*link.affine)[4 * row + column] - identity) < 1e-9)) return std::nullopt;
      }
      shift[row] = -(*link.affine)[4 * row + 3];
    }
  }
  if (link.pairs.empty()) return shift;
  std::vector<Point> shifts;
  shifts.reserve(link.pairs.size());
  for (const auto& [copy, original] : link.pairs) shifts.push_back(nodes[original] - nodes[copy]);
  shift = mean_of(shifts);
  const auto differs = [&](const Point& one) { return norm(one - shift) > 1e-3 * norm(shift); };
  if (!link.affine && std::any_of(shifts.begin(), shifts.end(), differs)) return std::nullopt;
  return shift;
}

// Pairs of a node and a link whose copy holds it. Some writers leave an entity's rim out of its
// list of pairs, so its elements count too.
std::set<std::pair<int, int>> copied_nodes(const File& file, int dimension) {
  std::set<std::pair<int, int>> copied;
  std::map<int, int> link_of_entity;
  for (int index = 0; index < std::ssize(file.periodic); ++index) {
    const PeriodicLink& link = file.periodic[index];
    if (link.dimension != dimension) continue;
    link_of_entity[link.entity] = index;
    for (const auto& pair : link.pairs) copied.emplace(pair[0], index);
  }
  for (const Element& element : file.elements[dimension]) {
    const auto link = link_of_entity.find(element.entity);
    if (link == link_of_entity.end()) continue;
    for (const std::int64_t node : file.nodes_of(element)) copied.emplace(node, link->second);
  }
  return copied;
}

std::map<int, std::vector<int>> faces_by_link(const File& file, const CellBuilder& builder,
                                              const Seams& seams) {
  const NodalMesh& mesh = seams.mesh();
  const std::set<std::pair<int, int>> copied = copied_nodes(file, mesh.dimension - 1);
  std::map<int, std::vector<int>> faces;
  for (const int face : seams.open_faces()) {
    std::vector<int> vertices;
    for (const int corner : mesh.face_corners(face)) {
      if (corner < 0) continue;
      for (const int vertex : builder.vertices_around(corner)) {
        if (vertex >= 0) vertices.push_back(vertex);
      }
    }
    for (auto entry = copied.lower_bound({vertices.front(), 0});
         entry != copied.end() && entry->first == vertices.front(); ++entry) {
      const auto is_copied = [&](int vertex) { return copied.contains({vertex, entry->second}); };
      if (std::all_of(vertices.begin(), vertices.end(), is_copied)) {
        faces[entry->second].push_back(face);
      }
    }
  }
  return faces;
}

}  // namespace

void join_periodic_links(const File& file, const CellBuilder& builder, Seams& seams,
                         std::vector<std::string>& notes) {
  if (file.periodic.empty()) return;
  std::set<int> turned;
  std::set<int> shifted;
  for (const auto& [link, faces] : faces_by_link(file, builder, seams)) {
    const std::optional<Point> shift = translation_of(file.periodic[link], seams.mesh().nodes);
    if (shift) seams.join_where_possible(faces, *shift);
    (shift ? shifted : turned).insert(faces.begin(), faces.end());
  }
  const auto is_joined = [&](int face) { return !seams.is_open(face); };
  std::erase_if(turned, is_joined);
  std::erase_if(shifted, is_joined);
  if (!turned.empty()) {
    notes.push_back(fmt::format(
        "periodicity by rotation is unsupported: {} faces that $Periodic turns or mirrors, and "
        "their partners, take an ordinary boundary condition",
        turned.size()));
  }
  if (!shifted.empty()) {
    notes.push_back(fmt::format(
        "{} faces that $Periodic lists have no partner on the surface and take an ordinary "
        "boundary condition; one is at {}",
        shifted.size(), seams.mesh().face_position(*shifted.begin())));
  }
}

}  // namespace selvage::grid::gmsh

#include "grid/nodal_mesh.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace selvage::grid {
namespace {

int node_on_face(const NodalMesh& mesh, int face, int i, int j) {
  const int n = mesh.degree + 1;
  const int cell = face / mesh.faces_per_cell();
  const int level = face % 2 * mesh.degree;
  const std::array points{level + n * (i + n * j), i + n * (level + n * j),
                          i + n * (j + n * level)};
  return mesh.cell_nodes[cell * mesh.points_per_cell() + points[face % mesh.faces_per_cell() / 2]];
}

}  // namespace

FaceKey sorted_key(FaceKey corners) {
  std::sort(corners.begin(), corners.end());
  return corners;
}

void NodalMesh::get_points(int cell, std::vector<Point>& points) const {
  points.resize(points_per_cell());
  for (std::size_t i = 0; i < points.size(); ++i) {
    points[i] = nodes[cell_nodes[cell * points.size() + i]];
  }
}

int NodalMesh::face_node(int face, int point) const {
  return node_on_face(*this, face, point % (degree + 1), point / (degree + 1));
}

int NodalMesh::face_corner(int face, int corner) const {
  return node_on_face(*this, face, corner % 2 * degree, corner / 2 * degree);
}

std::vector<int> NodalMesh::face_corners(int face) const {
  std::vector<int> corners(corners_per_face());
  for (int corner = 0; corner < corners_per_face(); ++corner) {
    corners[corner] = face_corner(face, corner);
  }
  return corners;
}

FaceKey NodalMesh::face_key(int face) const {
  FaceKey corners{-1, -1, -1, -1};
  for (int corner = 0; corner < corners_per_face(); ++corner) {
    corners[corner] = face_corner(face, corner);
  }
  return sorted_key(corners);
}

Point NodalMesh::face_centre(int face) const {
  std::vector<Point> corners;
  for (const int node : face_corners(face)) corners.push_back(nodes[node]);
  return mean_of(corners);
}

std::string NodalMesh::describe(int cell) const {
  std::vector<Point> points;
  get_points(cell, points);
  return fmt::format("element {} at {}", element[cell],
                     format_position(mean_of(points), dimension));
}

std::string NodalMesh::face_position(int face) const {
  return format_position(face_centre(face), dimension);
}

std::string format_position(const Point& position, int dimension) {
  return fmt::format("({:.7g})", fmt::join(position.begin(), position.begin() + dimension, ", "));
}

}  // namespace selvage::grid

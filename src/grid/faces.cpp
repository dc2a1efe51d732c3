#include "grid/faces.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/error.hpp"

namespace selvage::grid {
namespace {

// Seen from the other side, a swap exchanges which direction is reversed.
int inverse(int orientation) {
  return orientation == 5 || orientation == 6 ? orientation ^ 3 : orientation;
}

}  // namespace

Faces::Faces(const NodalMesh& mesh) : mesh_(mesh), links_(mesh.cells() * mesh.faces_per_cell()) {
  sort_by_last_corner();
  std::vector<std::pair<FaceKey, int>> bucket;
  for (std::size_t node = 0; node < mesh.nodes.size(); ++node) {
    bucket.clear();
    for (int i = first_[node]; i < first_[node + 1]; ++i) {
      bucket.emplace_back(mesh.face_key(sorted_[i]), sorted_[i]);
    }
    std::sort(bucket.begin(), bucket.end());
    for (std::size_t i = 0; i < bucket.size(); ++i) {
      sorted_[first_[node] + i] = bucket[i].second;
      if (i == 0 || bucket[i].first != bucket[i - 1].first) continue;
      if (i + 1 < bucket.size() && bucket[i + 1].first == bucket[i].first) {
        const auto element = [&](std::size_t at) {
          return mesh.element[bucket[at].second / mesh.faces_per_cell()];
        };
        throw bad_input("the face at {} is non-manifold: elements {}, {} and {} all have it",
                        mesh.face_position(bucket[i].second), element(i - 1), element(i),
                        element(i + 1));
      }
    }
  }
  // Only now, since a third cell on a face always overlaps one of the others too.
  FaceKey previous{};
  for (int i = 0; i < count(); ++i) {
    const FaceKey key = mesh.face_key(sorted_[i]);
    if (i > 0 && key == previous) link_by_corners(sorted_[i - 1], sorted_[i]);
    previous = key;
  }
}

void Faces::sort_by_last_corner() {
  first_.assign(mesh_.nodes.size() + 1, 0);
  for (int face = 0; face < count(); ++face) ++first_[mesh_.face_key(face).back()];
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  sorted_.resize(count());
  for (int face = 0; face < count(); ++face) sorted_[--first_[mesh_.face_key(face).back()]] = face;
}

void Faces::link_by_corners(int face, int other) {
  const auto matches = [&](int orientation) {
    for (int corner = 0; corner < mesh_.corners_per_face(); ++corner) {
      const int across = node_across(orientation, corner, 2);
      if (mesh_.face_corner(face, corner) != mesh_.face_corner(other, across)) return false;
    }
    return true;
  };
  for (int orientation = 0; orientation < orientation_count(mesh_.dimension); ++orientation) {
    if (matches(orientation) && are_opposed(face, other, orientation)) {
      link(face, other, orientation);
      return;
    }
  }
  throw bad_input(
      "the mesh is tangled: {} and {} overlap, lying on one side of the face they share",
      mesh_.describe(face / mesh_.faces_per_cell()),
      mesh_.describe(other / mesh_.faces_per_cell()));
}

int Faces::find(const FaceKey& key) const {
  const auto end = sorted_.begin() + first_[key.back() + 1];
  const auto found = std::lower_bound(
      sorted_.begin() + first_[key.back()], end, key,
      [&](int face, const FaceKey& sought) { return mesh_.face_key(face) < sought; });
  return found != end && mesh_.face_key(*found) == key ? *found : -1;
}

bool Faces::are_opposed(int face, int other, int orientation) const {
  const int faces = mesh_.faces_per_cell();
  const bool mirrors = std::popcount(static_cast<unsigned>(orientation)) % 2 == 1;
  return (face_handedness(face % faces) == face_handedness(other % faces)) == mirrors;
}

void Faces::link(int face, int other, int orientation) {
  const int faces = mesh_.faces_per_cell();
  const auto to = [&](int target, int turn) {
    return FaceLink{target / faces, FaceLink::Kind::local,
                    static_cast<std::uint8_t>(target % faces), static_cast<std::uint8_t>(turn)};
  };
  links_[face] = to(other, orientation);
  links_[other] = to(face, inverse(orientation));
}

}  // namespace selvage::grid

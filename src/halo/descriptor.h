/* An array as the Fortran module hands it to the library, in a form that no compiler has a say in.
 * Not for users. */
#ifndef SELVAGE_HALO_DESCRIPTOR_H
#define SELVAGE_HALO_DESCRIPTOR_H

#include <stdint.h>

enum { SELVAGE_HALO_MOST_AXES = 15 };

/* In the order of ValueType::Kind. */
enum selvage_halo_kind {
  SELVAGE_HALO_KIND_UNKNOWN = 0,
  SELVAGE_HALO_KIND_REAL = 1,
  SELVAGE_HALO_KIND_INTEGER = 2,
  SELVAGE_HALO_KIND_COMPLEX = 4,
  SELVAGE_HALO_KIND_LOGICAL = 5
};

typedef struct selvage_halo_descriptor {
  void* data;
  int kind;
  int bytes;
  int rank;
  int64_t axes[SELVAGE_HALO_MOST_AXES][2]; /* extent, and stride in bytes */
} selvage_halo_descriptor;

#endif

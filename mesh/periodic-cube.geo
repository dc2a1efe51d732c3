// The cube [-1, 1]^3, periodic all three ways, in hexahedra cut from unstructured tetrahedra.
// With `bend`, its edges and sides are waves; the volume stays 8.
//   gmsh -3 periodic-cube.geo
//   gmsh -3 -order 2 -setnumber bend 0.1 -setnumber n 2 periodic-cube.geo -o curved-cube.msh
DefineConstant[n = 1, bend = 0];  // tetrahedra's edges along an edge; the waves' height

For corner In {0:7}
  Point(1 + corner) = {2*(corner % 2) - 1, 2*(Floor(corner/2) % 2) - 1, 2*Floor(corner/4) - 1};
EndFor

// Curves 1 to 4 run along x, 5 to 8 along y and 9 to 12 along z. Each waves in the next direction.
from[] = {1, 3, 5, 7, 1, 2, 5, 6, 1, 2, 3, 4};
For edge In {0:11}
  along = Floor(edge/4);
  path[] = {from[edge]};
  For step In {1:2}
    at[] = Point{from[edge]};
    at[along] += 2*step/3;
    at[(along + 1) % 3] += bend*(9 - 6*step);
    path[step] = newp;
    Point(path[step]) = {at[0], at[1], at[2]};
  EndFor
  Bezier(1 + edge) = {path[], from[edge] + 2^along};
EndFor

Curve Loop(1) = {5, 11, -7, -9};
Curve Loop(2) = {6, 12, -8, -10};
Curve Loop(3) = {1, 10, -3, -9};
Curve Loop(4) = {2, 12, -4, -11};
Curve Loop(5) = {1, 6, -2, -5};
Curve Loop(6) = {3, 8, -4, -7};
For side In {1:6}
  Surface(side) = {side};
EndFor
Surface Loop(1) = {1:6};
Volume(1) = {1};

// Opposite sides are meshed alike and joined by their names. Gmsh's own periodicity does not
// survive subdivision in every build.
Transfinite Curve{1:12} = n + 1;
Transfinite Surface{1:6};

Mesh.MeshSizeFromPoints = 0;
Mesh.MeshSizeMin = 2/n;
Mesh.MeshSizeMax = 2/n;
DefineConstant[hexahedra = 1];  // 0 leaves the tetrahedra
Mesh.SubdivisionAlgorithm = 2*hexahedra;

Physical Surface("periodic_0_l", 1) = {1};
Physical Surface("periodic_0_r", 2) = {2};
Physical Surface("periodic_1_l", 3) = {3};
Physical Surface("periodic_1_r", 4) = {4};
Physical Surface("periodic_2_l", 5) = {5};
Physical Surface("periodic_2_r", 6) = {6};
Physical Volume("fluid", 7) = {1};

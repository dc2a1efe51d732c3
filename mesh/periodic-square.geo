// A square, periodic both ways, in unstructured quadrilaterals.
//   gmsh -2 periodic-square.geo
DefineConstant[half = 1, n = 6];  // half the side; edges along a side, an even number

Point(1) = {-half, -half, 0};
Point(2) = {half, -half, 0};
Point(3) = {half, half, 0};
Point(4) = {-half, half, 0};
Line(1) = {1, 2};
Line(2) = {2, 3};
Line(3) = {4, 3};
Line(4) = {1, 4};
Curve Loop(1) = {1, 2, -3, -4};
Plane Surface(1) = {1};

Transfinite Curve{1:4} = n + 1;
Periodic Curve{2} = {4} Translate{2*half, 0, 0};
Periodic Curve{3} = {1} Translate{0, 2*half, 0};

// Recombining Delaunay triangles gives vertices of every valence, where the default gives a grid.
Mesh.Algorithm = 5;
Mesh.Smoothing = 5;
Recombine Surface{1};

Physical Curve("xmin", 1) = {4};
Physical Curve("xmax", 2) = {2};
Physical Curve("ymin", 3) = {1};
Physical Curve("ymax", 4) = {3};
Physical Surface("fluid", 5) = {1};

// The rectangle [0, 3.2] x [0, 1] in square cells. Its floor is a wall from x = 1/6 on.
//   gmsh -2 double-mach.geo
//   gmsh -2 -setnumber n 120 double-mach.geo -o fine.msh
DefineConstant[n = 30];  // cells in a unit of length, a multiple of 30

Point(1) = {0, 0, 0};
Point(2) = {1/6, 0, 0};
Point(3) = {3.2, 0, 0};
Point(4) = {3.2, 1, 0};
Point(5) = {0, 1, 0};
For i In {1:5}
  Line(i) = {i, i%5 + 1};
EndFor
Curve Loop(1) = {1:5};
Plane Surface(1) = {1};

Transfinite Curve{1} = n/6 + 1;
Transfinite Curve{2} = 91*n/30 + 1;
Transfinite Curve{4} = 96*n/30 + 1;
Transfinite Curve{3, 5} = n + 1;
Transfinite Surface{1} = {1, 3, 4, 5};
Recombine Surface{1};

Physical Curve("wedge", 1) = {2};
Physical Curve("far", 2) = {1, 3, 4, 5};
Physical Surface("fluid", 3) = {1};

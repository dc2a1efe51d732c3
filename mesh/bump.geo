// The channel [-1.5, 1.5] x [0, 0.8] with the bump y = 0.0625 exp(-25 x^2) on its floor, in 3n by n
// curved quadrilaterals.
//   gmsh -2 -order 4 bump.geo
//   gmsh -2 -order 4 -setnumber n 12 bump.geo -o fine.msh
DefineConstant[n = 6];

// Points are given as (u, v) on this surface, so every node lies on the exact curve.
Parametric Surface(1) = "u" "v + (1 - v/0.8)*0.0625*exp(-25*u*u)" "0";
Point(1) = {-1.5, 0, 0};
Point(2) = {1.5, 0, 0};
Point(3) = {1.5, 0.8, 0};
Point(4) = {-1.5, 0.8, 0};
Line(1) = {1, 2};
Line(2) = {2, 3};
Line(3) = {3, 4};
Line(4) = {4, 1};
Curve Loop(1) = {1:4};
Surface(1) = {1};

Transfinite Curve{1, 3} = 3*n + 1;
Transfinite Curve{2, 4} = n + 1;
Transfinite Surface{1};
Recombine Surface{1};

Physical Curve("inlet", 1) = {4};
Physical Curve("outlet", 2) = {2};
Physical Curve("walls", 3) = {1, 3};
Physical Surface("fluid", 4) = {1};

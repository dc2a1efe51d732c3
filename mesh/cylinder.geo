// A cylinder of diameter 1 at the origin, in curved quadrilaterals: rings about the wall, and
// unstructured cells that grow away from the wake.
//   gmsh -2 -order 3 cylinder.geo
DefineConstant[fine = 1];  // divides every size

ring = 1;
Point(1) = {0, 0, 0};
For i In {0:3}
  Point(2 + i) = {0.5*Cos(i*Pi/2), 0.5*Sin(i*Pi/2), 0};
  Point(6 + i) = {ring*Cos(i*Pi/2), ring*Sin(i*Pi/2), 0};
EndFor
For i In {0:3}
  Circle(1 + i) = {2 + i, 1, 2 + (i + 1)%4};
  Circle(5 + i) = {6 + i, 1, 6 + (i + 1)%4};
  Line(9 + i) = {2 + i, 6 + i};
EndFor
For i In {0:3}
  Curve Loop(1 + i) = {9 + i, 5 + i, -(9 + (i + 1)%4), -(1 + i)};
  Plane Surface(1 + i) = {1 + i};
EndFor
Transfinite Curve{1:8} = 4*fine + 1;
Transfinite Curve{9:12} = 2*fine + 1 Using Progression 1.5^(1/fine);
Transfinite Surface{1:4};

// Far enough that the sides hardly speed the flow up.
Point(10) = {-40, -40, 0};
Point(11) = {60, -40, 0};
Point(12) = {60, 40, 0};
Point(13) = {-40, 40, 0};
For i In {0:3}
  Line(13 + i) = {10 + i, 10 + (i + 1)%4};
EndFor
Curve Loop(5) = {13:16};
Curve Loop(6) = {5:8};
Plane Surface(5) = {5, 6};

Field[1] = MathEval;
Field[1].F = Sprintf("(0.2 + 0.3*Sqrt(y^2 + Min(x, 0)^2 + Max(x - 6, 0)^2/4) + 0.1*Max(x, 0))/%g", fine);
Background Field = 1;
Mesh.CharacteristicLengthExtendFromBoundary = 0;
Mesh.Algorithm = 6;
Mesh.Smoothing = 10;
Recombine Surface{1:5};

Physical Curve("cylinder", 1) = {1:4};
Physical Curve("far", 2) = {13:16};
Physical Surface("fluid", 3) = {1:5};

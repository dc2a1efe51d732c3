// The cells of wave.toml's box, as a mesh file. Its sides are joined, or else in one group.
DefineConstant[n = 16, periodic = 1];

Point(1) = {-1, -1, -1};
edge[] = Extrude {2, 0, 0} {Point{1}; Layers{n};};
side[] = Extrude {0, 2, 0} {Curve{edge[1]}; Layers{n}; Recombine;};
cube[] = Extrude {0, 0, 2} {Surface{side[1]}; Layers{n}; Recombine;};

If (periodic)
  Physical Surface("periodic_0_l") = {cube[5]};
  Physical Surface("periodic_0_r") = {cube[3]};
  Physical Surface("periodic_1_l") = {cube[2]};
  Physical Surface("periodic_1_r") = {cube[4]};
  Physical Surface("periodic_2_l") = {side[1]};
  Physical Surface("periodic_2_r") = {cube[0]};
Else
  Physical Surface("sides") = {side[1], cube[0], cube[{2:5}]};
EndIf
Physical Volume("fluid") = {cube[1]};

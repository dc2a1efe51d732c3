// The periodic square [-10, 10]^2 in about 1,000 unstructured quadrilaterals.
//   gmsh -2 vortex.geo
DefineConstant[half = 10, n = 28];
Include "periodic-square.geo";

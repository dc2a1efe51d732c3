"""Draws docs/vortex.png from a snapshot, which VTK reads and subdivides as ParaView would.

    mpirun -n 6 selvage run inputs/vortex.toml --set time.end=3 --set output.snapshot_every=10000
    /usr/bin/python3 docs/render_vortex.py vortex.out/snapshot-STEP.vtu docs/vortex.png

Needs Debian's python3-vtk9, and a display such as xvfb-run gives.
"""

import sys
from typing import Any

import vtk  # type: ignore

Colour = tuple[float, float, float]
DENSITY: list[Colour] = [(0.03, 0.13, 0.35), (0.16, 0.47, 0.71), (0.62, 0.8, 0.88), (0.97, 0.98, 1)]
RANKS: list[Colour] = [(0.47, 0.67, 0.87), (0.93, 0.87, 0.53), (0.27, 0.73, 0.6),
                       (0.93, 0.53, 0.4), (0.6, 0.87, 1), (1, 0.67, 0.73)]


def colour_scale(colours: list[Colour], low: float, high: float) -> Any:
    scale = vtk.vtkColorTransferFunction()
    for index, colour in enumerate(colours):
        scale.AddRGBPoint(low + (high - low) * index / (len(colours) - 1), *colour)
    return scale


def outlines(grid: Any) -> Any:
    """Cells share no points, so every cell's edge is a boundary."""
    surface = vtk.vtkDataSetSurfaceFilter()
    surface.SetInputData(grid)
    edges = vtk.vtkFeatureEdges()
    edges.SetInputConnection(surface.GetOutputPort())
    edges.SetLocator(vtk.vtkNonMergingPointLocator())
    edges.ColoringOff()
    mapper = vtk.vtkPolyDataMapper()
    mapper.SetInputConnection(edges.GetOutputPort())
    mapper.ScalarVisibilityOff()
    actor = vtk.vtkActor()
    actor.SetMapper(mapper)
    actor.SetPosition(0, 0, 0.01)
    actor.GetProperty().SetColor(0.45, 0.48, 0.52)
    actor.GetProperty().LightingOff()
    return actor


def panel(grid: Any, array: str, scale: Any, title: str) -> Any:
    surface = vtk.vtkDataSetSurfaceFilter()
    surface.SetInputData(grid)
    surface.SetNonlinearSubdivisionLevel(3)
    mapper = vtk.vtkPolyDataMapper()
    mapper.SetInputConnection(surface.GetOutputPort())
    mapper.SetScalarMode(vtk.VTK_SCALAR_MODE_USE_POINT_FIELD_DATA
                         if grid.GetPointData().HasArray(array)
                         else vtk.VTK_SCALAR_MODE_USE_CELL_FIELD_DATA)
    mapper.SelectColorArray(array)
    mapper.SetLookupTable(scale)
    actor = vtk.vtkActor()
    actor.SetMapper(mapper)
    actor.GetProperty().LightingOff()
    label = vtk.vtkTextActor()
    label.SetInput(title)
    label.SetPosition(24, 8)
    label.GetTextProperty().SetColor(0.15, 0.15, 0.15)
    label.GetTextProperty().SetFontSize(17)

    renderer = vtk.vtkRenderer()
    for part in (actor, outlines(grid), label):
        renderer.AddViewProp(part)
    renderer.SetBackground(1, 1, 1)
    camera = renderer.GetActiveCamera()
    camera.ParallelProjectionOn()
    camera.SetPosition(0, -0.6, 10)
    camera.SetFocalPoint(0, -0.6, 0)
    camera.SetParallelScale(11)
    return renderer


def main(snapshot: str, picture: str) -> None:
    reader = vtk.vtkXMLUnstructuredGridReader()
    reader.SetFileName(snapshot)
    reader.Update()
    grid = reader.GetOutput()
    low, high = grid.GetPointData().GetArray("rho").GetRange()
    panels = [panel(grid, "rho", colour_scale(DENSITY, low, high),
                    f"Density, from {low:.2f} (dark) to {high:.2f}"),
              panel(grid, "rank", colour_scale(RANKS, 0, len(RANKS) - 1), "The owning rank")]
    window = vtk.vtkRenderWindow()
    window.SetSize(1040, 520)
    for index, renderer in enumerate(panels):
        renderer.SetViewport(index / 2, 0, (index + 1) / 2, 1)
        window.AddRenderer(renderer)
    window.Render()
    image = vtk.vtkWindowToImageFilter()
    image.SetInput(window)
    writer = vtk.vtkPNGWriter()
    writer.SetInputConnection(image.GetOutputPort())
    writer.SetFileName(picture)
    writer.Write()


if __name__ == "__main__":
    main(*sys.argv[1:])

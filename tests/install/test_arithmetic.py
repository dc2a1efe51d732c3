"""CMake refuses flags under which the solver would lose its bits, or miss a blow-up."""

import os

import pytest
from launch import SOURCE, run

PROJECT = f"""
cmake_minimum_required(VERSION 3.25)
project(Arithmetic LANGUAGES ${{selvage_languages}})
set(SELVAGE_SOLVER ON)
add_compile_options(${{inherited}})
add_link_options(${{inherited}})
include("{SOURCE}/cmake/SelvageArithmetic.cmake")
"""


def configure(folder, language, option):
    (folder / "CMakeLists.txt").write_text(PROJECT)
    return run(os.environ.get("SELVAGE_TEST_CMAKE", "cmake"), "-B", "build",
               f"-Dselvage_languages={language}", option, cwd=folder)


@pytest.mark.parametrize("language, flags, reason", [
    ("CXX", "-O2", None),
    ("CXX", "-O2 -ffast-math", "tiny numbers are flushed"),
    ("CXX", "-O2 -ffinite-math-only", "a NaN goes unseen"),
    ("CXX", "-O2 -fassociative-math -fno-signed-zeros -fno-trapping-math", "sums are reordered"),
    ("Fortran", "-O2", None),
    ("Fortran", "-O2 -ffast-math", "sums are reordered"),
])
def test_flags_are_judged_by_what_they_do(tmp_path, language, flags, reason):
    result = configure(tmp_path, language, f"-DCMAKE_{language}_FLAGS={flags}")
    if reason is None:
        assert result.ok().stderr == ""
    else:
        assert result.code != 0 and reason in result.stderr


def test_the_probe_is_linked_with_the_options_of_the_project(tmp_path):
    assert configure(tmp_path, "Fortran", "-Dinherited=-fsanitize=address").ok().stderr == ""

#pragma once

namespace selvage::test {

// The calls of operator new so far, on all threads, in a program that links allocations.cpp.
long allocations();

}  // namespace selvage::test

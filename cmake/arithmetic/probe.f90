! Prints each liberty that the compiler takes with floating-point arithmetic, one to a line.
program probe
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none
  real(real64), volatile :: hidden(3), result
  real(real64) :: a, b, c

  hidden = [1 + 2.0_real64**(-30), 1 - 2.0_real64**(-30), -1.0_real64]
  result = hidden(1) * hidden(2) + hidden(3)
  if (abs(result) > 0) print '(a)', 'a multiply and an add are fused'

  hidden = [1.0_real64, 2.0_real64**60, 0.0_real64]
  a = hidden(1)
  b = hidden(2)
  result = a + b - b
  if (abs(result) > 0) print '(a)', 'sums are reordered'

  c = hidden(3) / hidden(3)
  if (c == c) print '(a)', 'a NaN goes unseen'

  hidden(1) = tiny(a)
  result = hidden(1) / 4
  if (.not. result > 0) print '(a)', 'tiny numbers are flushed to zero'
end program probe

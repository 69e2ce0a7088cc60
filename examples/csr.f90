! Solves a small system given in compressed rows that count from 1.
!     gfortran $(pkg-config --variable=includedir starcg)/starcg/starcg.f90 csr.f90 $(pkg-config --libs starcg)
program csr
    use, intrinsic :: iso_fortran_env, only: real64
    use starcg, only: starcg_solver
    implicit none
    integer, parameter :: starts(*) = [1, 3, 6, 9, 11], columns(*) = [1, 2, 1, 2, 3, 2, 3, 4, 3, 4]
    real(real64), parameter :: values(*) = [2, -1, -1, 2, -1, -1, 2, -1, -1, 2], b(*) = [0, 0, 0, 5]
    real(real64) :: x(4)
    type(starcg_solver) :: solver

    call solver%set('rtol', '1e-10')
    call solver%create(starts, columns, values)
    call solver%solve(b, x)
    print '(a, *(1x, f0.3))', solver%outcome()//': x =', x
    call solver%free()
end program

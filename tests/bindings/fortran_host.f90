! Solves tridiagonal systems whose solutions it knows. With an argument, it fails without `stat`.
program fortran_host
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use starcg
    implicit none
    integer, parameter :: n = 40
    integer :: starts(n + 1), columns(3*n - 2), i, j, stat
    real(real64) :: values(3*n - 2), dense(n, n), wanted(n, 2), x(n, 2), places(2, n/2)
    complex(real64) :: z(n)
    character(200) :: message
    type(starcg_solver) :: solver

    dense = 0
    starts(1) = 1
    do i = 1, n
        starts(i + 1) = starts(i)
        do j = max(i - 1, 1), min(i + 1, n)
            dense(i, j) = merge(3, -1, i == j)
            columns(starts(i + 1)) = j
            values(starts(i + 1)) = dense(i, j)
            starts(i + 1) = starts(i + 1) + 1
        end do
    end do
    wanted = reshape([(sin(real(i, real64)), i=1, 2*n)], [n, 2])
    places = reshape([(real(i*i, real64), i=1, n)], [2, n/2])

    call solver%solve(wanted, x, stat=stat, errmsg=message)
    call expect(stat == starcg_invalid .and. index(message, 'create') > 0 .and. solver%outcome() == '', 'no matrix')
    call solver%set('rtol', '1e-12')
    call solver%create(starts, columns, values)
    call solver%solve(matmul(dense, wanted), x)
    call expect(maxval(abs(x - wanted)) < 1e-10 .and. solver%outcome(2) == 'converged', 'two columns')
    call solver%solve(matmul(dense, wanted(:, 1)), x(:, 1), guess=.true.)
    call expect(solver%number('iterations') < 5, 'a guess')
    call solver%update(2*values, keep=starcg_keep_preconditioner)
    call solver%set('precond', 'amg')
    call solver%set_coordinates(places)
    call solver%solve(matmul(dense, wanted), x)
    call expect(maxval(abs(2*x - wanted)) < 1e-10 .and. solver%text('preconditioner') == 'amg', 'new values')

    call solver%create(int(starts, int64), int(columns, int64), cmplx(values, 0, real64))
    call solver%solve(matmul(dense, cmplx(wanted(:, 1), wanted(:, 2), real64)), z)
    call expect(maxval(abs(z - cmplx(wanted(:, 1), wanted(:, 2), real64))) < 1e-10, 'complex, with wide indices')
    call solver%create([1, 3, 4], [1, 2, 2], [2.0_real64, 1.0_real64, 2.0_real64], one_triangle=.true.)
    call solver%solve([4.0_real64, 5.0_real64], x(1, :))
    call expect(maxval(abs(x(1, :) - [1, 2])) < 1e-10, 'one triangle, and a strided x')

    call solver%solve(wanted, x, stat=stat, errmsg=message)
    call expect(stat == starcg_invalid .and. index(message, 'shape') > 0, 'a wrong shape')
    call solver%create(starts, columns(:9), values, stat=stat)
    call expect(stat == starcg_invalid, 'short arrays')
    call solver%create(starts, columns - 1, values, stat=stat, errmsg=message)
    call expect(stat == starcg_invalid .and. index(message, '0-based') > 0, 'an index out of range')
    call solver%free()

    call solver%create(starts, columns, values)
    call solver%set('max-iter', '1')
    call solver%solve(wanted, x, stat=stat)
    call expect(stat == starcg_not_converged .and. solver%outcome() == 'max_iterations', 'no convergence')
    if (command_argument_count() > 0) call solver%solve(wanted, x)
    call solver%free()
    print '(a)', 'all as expected'

contains

    subroutine expect(holds, title)
        logical, intent(in) :: holds
        character(*), intent(in) :: title
        if (.not. holds) error stop title
    end subroutine
end program

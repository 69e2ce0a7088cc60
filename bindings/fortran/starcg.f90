! starcg for Fortran. Compile this file with your program, and link with -lstarcg.
!
! Like `allocate`, each subroutine takes an optional `stat` and `errmsg`. Without `stat`, a failure stops the program, and
! so does a solve that does not converge.
module starcg
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: error_unit
    implicit none
    private

    ! The values of `stat`.
    integer, parameter, public :: starcg_ok = 0, starcg_not_converged = 1, starcg_invalid = 2, starcg_no_memory = 3, &
                                  starcg_io_error = 4, starcg_device_error = 5

    ! The values of `keep`.
    integer, parameter, public :: starcg_keep_nothing = 0, starcg_keep_preconditioner = 1, starcg_keep_aggregates = 2
    integer, parameter, public :: starcg_keep_auto = 3

    integer(c_int), parameter :: real_type = 1, complex_type = 3
    integer(c_int32_t), parameter :: one_based = 1, index_64 = 2, triangle_flag = 4, use_guess = 1

    ! It owns memory and threads until `free`, and must not be copied.
    type, public :: starcg_solver
        private
        type(c_ptr) :: options = c_null_ptr, handle = c_null_ptr
        integer(c_int64_t) :: rows = 0
    contains
        procedure, private :: create_real_32, create_real_64, create_complex_32, create_complex_64
        procedure, private :: solve_real, solve_complex, update_real, update_complex
        generic :: create => create_real_32, create_real_64, create_complex_32, create_complex_64
        generic :: solve => solve_real, solve_complex
        generic :: update => update_real, update_complex
        procedure :: set, set_coordinates, outcome, number, text, free
    end type

    interface
        type(c_ptr) function starcg_last_error() bind(c)
            import
        end function
        integer(c_int) function starcg_options_create(options) bind(c)
            import
            type(c_ptr), intent(out) :: options
        end function
        integer(c_int) function starcg_options_set(options, name, setting) bind(c)
            import
            type(c_ptr), value :: options
            character(kind=c_char), intent(in) :: name(*), setting(*)
        end function
        subroutine starcg_options_free(options) bind(c)
            import
            type(c_ptr), value :: options
        end subroutine
        integer(c_int) function starcg_matrix_from_csr(rows, cols, starts, columns, element, values, flags, matrix) bind(c)
            import
            integer(c_int64_t), value :: rows, cols
            type(c_ptr), value :: starts, columns, values
            integer(c_int), value :: element
            integer(c_int32_t), value :: flags
            type(c_ptr), intent(out) :: matrix
        end function
        subroutine starcg_matrix_free(matrix) bind(c)
            import
            type(c_ptr), value :: matrix
        end subroutine
        integer(c_int) function starcg_array_create(element, rows, columns, array) bind(c)
            import
            integer(c_int), value :: element
            integer(c_int64_t), value :: rows, columns
            type(c_ptr), intent(out) :: array
        end function
        type(c_ptr) function starcg_array_data(array, element, rows, columns) bind(c)
            import
            type(c_ptr), value :: array, element, rows, columns
        end function
        subroutine starcg_array_free(array) bind(c)
            import
            type(c_ptr), value :: array
        end subroutine
        integer(c_int) function starcg_solver_create(matrix, options, solver) bind(c)
            import
            type(c_ptr), value :: matrix, options
            type(c_ptr), intent(out) :: solver
        end function
        integer(c_int) function starcg_solver_set(solver, name, setting) bind(c)
            import
            type(c_ptr), value :: solver
            character(kind=c_char), intent(in) :: name(*), setting(*)
        end function
        integer(c_int) function starcg_solver_set_array(solver, name, array) bind(c)
            import
            type(c_ptr), value :: solver, array
            character(kind=c_char), intent(in) :: name(*)
        end function
        integer(c_int) function starcg_solver_update_values(solver, element, count, values, keep) bind(c)
            import
            type(c_ptr), value :: solver, values
            integer(c_int), value :: element, keep
            integer(c_int64_t), value :: count
        end function
        integer(c_int) function starcg_solve(solver, element, columns, b, ldb, x, ldx, flags) bind(c)
            import
            type(c_ptr), value :: solver, b, x
            integer(c_int), value :: element
            integer(c_int64_t), value :: columns, ldb, ldx
            integer(c_int32_t), value :: flags
        end function
        integer(c_int) function starcg_solver_outcome(solver, column, found) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: column
            integer(c_int), intent(out) :: found
        end function
        type(c_ptr) function starcg_outcome_name(found) bind(c)
            import
            integer(c_int), value :: found
        end function
        integer(c_int) function starcg_solver_number(solver, name, position, found) bind(c)
            import
            type(c_ptr), value :: solver
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int64_t), value :: position
            real(c_double), intent(out) :: found
        end function
        integer(c_int) function starcg_solver_text(solver, name, position, found) bind(c)
            import
            type(c_ptr), value :: solver
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int64_t), value :: position
            type(c_ptr), intent(out) :: found
        end function
        subroutine starcg_solver_free(solver) bind(c)
            import
            type(c_ptr), value :: solver
        end subroutine
        integer(c_size_t) function strlen(string) bind(c)
            import
            type(c_ptr), value :: string
        end function
    end interface

contains

    function from_c(pointer) result(string)
        type(c_ptr), intent(in) :: pointer
        character(:), allocatable :: string
        character(kind=c_char), pointer :: characters(:)
        call c_f_pointer(pointer, characters, [strlen(pointer)])
        string = transfer(characters, repeat(' ', size(characters)))
    end function

    subroutine fail(status, message, stat, errmsg)
        integer, intent(in) :: status
        character(*), intent(in) :: message
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        if (.not. present(stat)) then
            write (error_unit, '(2a)') 'starcg: ', message
            error stop 1
        end if
        stat = status
        if (present(errmsg)) errmsg = message
    end subroutine

    subroutine conclude(status, stat, errmsg)
        integer(c_int), intent(in) :: status
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        if (present(stat)) stat = starcg_ok
        if (status /= starcg_ok) call fail(status, from_c(starcg_last_error()), stat, errmsg)
    end subroutine

    logical function is_created(self, stat, errmsg)
        class(starcg_solver), intent(in) :: self
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        is_created = c_associated(self%handle)
        if (.not. is_created) call fail(starcg_invalid, 'the solver has no matrix; call create first', stat, errmsg)
    end function

    logical function is_on(switch)
        logical, intent(in), optional :: switch
        is_on = .false.
        if (present(switch)) is_on = switch
    end function

    ! Sets an option by its command-line name, before or after `create`: call solver%set('rtol', '1e-10').
    subroutine set(self, name, setting, stat, errmsg)
        class(starcg_solver), intent(inout) :: self
        character(*), intent(in) :: name, setting
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        character(:), allocatable :: c_name, c_setting
        integer(c_int) :: status
        c_name = trim(name)//c_null_char
        c_setting = trim(adjustl(setting))//c_null_char
        status = starcg_ok
        if (.not. c_associated(self%options)) status = starcg_options_create(self%options)
        if (status == starcg_ok) status = starcg_options_set(self%options, c_name, c_setting)
        if (status == starcg_ok .and. c_associated(self%handle)) status = starcg_solver_set(self%handle, c_name, c_setting)
        call conclude(status, stat, errmsg)
    end subroutine

    ! `row_starts` are those at `starts`, and `capacity` is the size of the shorter of the other two arrays.
    subroutine create_any(self, row_starts, capacity, starts, columns, element, values, flags, one_triangle, stat, errmsg)
        class(starcg_solver), intent(inout) :: self
        integer(c_int64_t), intent(in) :: row_starts(:), capacity
        type(c_ptr), intent(in) :: starts, columns, values
        integer(c_int), intent(in) :: element
        integer(c_int32_t), intent(in) :: flags
        logical, intent(in), optional :: one_triangle
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        type(c_ptr) :: matrix, handle
        integer(c_int64_t) :: rows
        integer(c_int) :: status
        rows = size(row_starts, kind=c_int64_t) - 1
        if (rows < 1 .or. maxval(row_starts) - 1 > capacity) then
            call fail(starcg_invalid, 'starts must have n + 1 elements, and columns and values starts(n + 1) - 1', stat, errmsg)
            return
        end if
        status = starcg_matrix_from_csr(rows, rows, starts, columns, element, values, &
                                        flags + merge(triangle_flag, 0_c_int32_t, is_on(one_triangle)), matrix)
        if (status == starcg_ok) status = starcg_solver_create(matrix, self%options, handle)
        call conclude(status, stat, errmsg)
        call starcg_matrix_free(matrix)
        if (status /= starcg_ok) return
        call starcg_solver_free(self%handle)
        self%handle = handle
        self%rows = rows
    end subroutine

    ! Copies a square matrix in compressed rows that count from 1. It replaces an earlier one, and keeps the options.
    subroutine create_real_32(self, starts, columns, values, one_triangle, stat, errmsg)
        class(starcg_solver), intent(inout) :: self
        integer(c_int32_t), intent(in), contiguous, target :: starts(:), columns(:)
        real(c_double), intent(in), contiguous, target :: values(:)
        logical, intent(in), optional :: one_triangle
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        call create_any(self, int(starts, c_int64_t), min(size(columns, kind=c_int64_t), size(values, kind=c_int64_t)), &
                        c_loc(starts), c_loc(columns), real_type, c_loc(values), one_based, one_triangle, stat, errmsg)
    end subroutine

    subroutine create_real_64(self, starts, columns, values, one_triangle, stat, errmsg)
        class(starcg_solver), intent(inout) :: self
        integer(c_int64_t), intent(in), contiguous, target :: starts(:), columns(:)
        real(c_double), intent(in), contiguous, target :: values(:)
        logical, intent(in), optional :: one_triangle
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        call create_any(self, starts, min(size(columns, kind=c_int64_t), size(values, kind=c_int64_t)), &
                        c_loc(starts), c_loc(columns), real_type, c_loc(values), one_based + index_64, one_triangle, stat, errmsg)
    end subroutine

    subroutine create_complex_32(self, starts, columns, values, one_triangle, stat, errmsg)
        class(starcg_solver), intent(inout) :: self
        integer(c_int32_t), intent(in), contiguous, target :: starts(:), columns(:)
        complex(c_double_complex), intent(in), contiguous, target :: values(:)
        logical, intent(in), optional :: one_triangle
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        call create_any(self, int(starts, c_int64_t), min(size(columns, kind=c_int64_t), size(values, kind=c_int64_t)), &
                        c_loc(starts), c_loc(columns), complex_type, c_loc(values), one_based, one_triangle, stat, errmsg)
    end subroutine

    subroutine create_complex_64(self, starts, columns, values, one_triangle, stat, errmsg)
        class(starcg_solver), intent(inout) :: self
        integer(c_int64_t), intent(in), contiguous, target :: starts(:), columns(:)
        complex(c_double_complex), intent(in), contiguous, target :: values(:)
        logical, intent(in), optional :: one_triangle
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        call create_any(self, starts, min(size(columns, kind=c_int64_t), size(values, kind=c_int64_t)), &
                        c_loc(starts), c_loc(columns), complex_type, c_loc(values), one_based + index_64, &
                        one_triangle, stat, errmsg)
    end subroutine

    ! Gives multigrid the rigid-body modes. coordinates(:, i) is the place of node i, in two or three dimensions.
    subroutine set_coordinates(self, coordinates, stat, errmsg)
        class(starcg_solver), intent(inout) :: self
        real(c_double), intent(in) :: coordinates(:, :)
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        type(c_ptr) :: array
        real(c_double), pointer :: by_axis(:, :)
        integer(c_int64_t) :: extents(2)
        integer(c_int) :: status
        if (.not. is_created(self, stat, errmsg)) return
        extents = [size(coordinates, 2, c_int64_t), size(coordinates, 1, c_int64_t)]
        status = starcg_array_create(real_type, extents(1), extents(2), array)
        if (status == starcg_ok) then
            call c_f_pointer(starcg_array_data(array, c_null_ptr, c_null_ptr, c_null_ptr), by_axis, extents)
            by_axis = transpose(coordinates)
            status = starcg_solver_set_array(self%handle, 'coordinates'//c_null_char, array)
            call starcg_array_free(array)
        end if
        call conclude(status, stat, errmsg)
    end subroutine

    subroutine update_any(self, element, count, values, keep, stat, errmsg)
        class(starcg_solver), intent(inout) :: self
        integer(c_int), intent(in) :: element
        integer(c_int64_t), intent(in) :: count
        type(c_ptr), intent(in) :: values
        integer, intent(in), optional :: keep
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        integer(c_int) :: kept
        kept = starcg_keep_nothing
        if (present(keep)) kept = keep
        if (is_created(self, stat, errmsg)) &
            call conclude(starcg_solver_update_values(self%handle, element, count, values, kept), stat, errmsg)
    end subroutine

    ! New values on the pattern that `create` was given, one for each entry.
    subroutine update_real(self, values, keep, stat, errmsg)
        class(starcg_solver), intent(inout) :: self
        real(c_double), intent(in), contiguous, target :: values(:)
        integer, intent(in), optional :: keep
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        call update_any(self, real_type, size(values, kind=c_int64_t), c_loc(values), keep, stat, errmsg)
    end subroutine

    subroutine update_complex(self, values, keep, stat, errmsg)
        class(starcg_solver), intent(inout) :: self
        complex(c_double_complex), intent(in), contiguous, target :: values(:)
        integer, intent(in), optional :: keep
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        call update_any(self, complex_type, size(values, kind=c_int64_t), c_loc(values), keep, stat, errmsg)
    end subroutine

    subroutine solve_any(self, element, b, b_shape, x, x_shape, guess, stat, errmsg)
        class(starcg_solver), intent(inout) :: self
        integer(c_int), intent(in) :: element
        type(c_ptr), intent(in) :: b, x
        integer(c_int64_t), intent(in) :: b_shape(:), x_shape(:)
        logical, intent(in), optional :: guess
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        logical :: fits
        if (.not. is_created(self, stat, errmsg)) return
        fits = size(b_shape) == size(x_shape) .and. any(size(b_shape) == [1, 2])
        if (fits) fits = b_shape(1) == self%rows .and. all(b_shape == x_shape)
        if (fits) then
            call conclude(starcg_solve(self%handle, element, product(b_shape(2:)), b, self%rows, x, self%rows, &
                                       merge(use_guess, 0_c_int32_t, is_on(guess))), stat, errmsg)
        else
            call fail(starcg_invalid, 'b and x must both have the shape (n) or (n, k), for the n rows of the matrix', stat, errmsg)
        end if
    end subroutine

    ! Solves A x = b for a vector, or for each column of an array. With `guess`, it starts from x.
    subroutine solve_real(self, b, x, guess, stat, errmsg)
        class(starcg_solver), intent(inout) :: self
        real(c_double), intent(in), contiguous, target :: b(..)
        real(c_double), intent(inout), contiguous, target :: x(..)
        logical, intent(in), optional :: guess
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        call solve_any(self, real_type, c_loc(b), shape(b, c_int64_t), c_loc(x), shape(x, c_int64_t), guess, stat, errmsg)
    end subroutine

    subroutine solve_complex(self, b, x, guess, stat, errmsg)
        class(starcg_solver), intent(inout) :: self
        complex(c_double_complex), intent(in), contiguous, target :: b(..)
        complex(c_double_complex), intent(inout), contiguous, target :: x(..)
        logical, intent(in), optional :: guess
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        call solve_any(self, complex_type, c_loc(b), shape(b, c_int64_t), c_loc(x), shape(x, c_int64_t), guess, stat, errmsg)
    end subroutine

    integer(c_int64_t) function from_zero(position)
        integer, intent(in), optional :: position
        from_zero = 0
        if (present(position)) from_zero = position - 1
    end function

    ! Why the last solve stopped on a column, such as 'converged'; '' if there is no such solve.
    function outcome(self, column) result(name)
        class(starcg_solver), intent(in) :: self
        integer, intent(in), optional :: column
        character(:), allocatable :: name
        integer(c_int) :: found
        name = ''
        if (starcg_solver_outcome(self%handle, from_zero(column), found) == starcg_ok) name = from_c(starcg_outcome_name(found))
    end function

    ! As starcg_solver_number, with `position` from 1; NaN if there is no such number.
    real(c_double) function number(self, name, position)
        use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
        class(starcg_solver), intent(in) :: self
        character(*), intent(in) :: name
        integer, intent(in), optional :: position
        if (starcg_solver_number(self%handle, trim(name)//c_null_char, from_zero(position), number) /= starcg_ok) &
            number = ieee_value(1.0_c_double, ieee_quiet_nan)
    end function

    ! As starcg_solver_text, with `position` from 1; '' if there is no such text.
    function text(self, name, position) result(string)
        class(starcg_solver), intent(in) :: self
        character(*), intent(in) :: name
        integer, intent(in), optional :: position
        character(:), allocatable :: string
        type(c_ptr) :: found
        string = ''
        if (starcg_solver_text(self%handle, trim(name)//c_null_char, from_zero(position), found) == starcg_ok) &
            string = from_c(found)
    end function

    ! Frees the matrix and the options. The solver may then be used again.
    subroutine free(self)
        class(starcg_solver), intent(inout) :: self
        call starcg_solver_free(self%handle)
        call starcg_options_free(self%options)
        self%handle = c_null_ptr
        self%options = c_null_ptr
    end subroutine
end module

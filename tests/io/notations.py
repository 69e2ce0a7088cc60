"""Vectors that are wrapped over lines, and complex numbers in brackets."""
import random

from support.harness import main, read_vector, refused, report, test, write
from support.reading import matrix_in, vectors_in, vectors_refused
from support.samples import COMPLEX_B, HERMITIAN, B, lower, pair, table, wrapped


@test
def any_length_on_lines_of_any_width():
    rng = random.Random(1)
    for n, width, separator in [(5, 2, " "), (7, 3, ", "), (8, 4, "\t"), (9, 8, ","), (24, 8, ";"), (2999, 5, " "), (90000, 6, " ")]:
        values = [rng.uniform(-1, 1) for _ in range(n)]
        assert vectors_in(wrapped(values, width, separator), rows=n) == values, (n, width)
    assert vectors_in("1.5 -2\n\n# the rest\n0.25\n3 4 5\n", rows=6) == [*B, 4, 5]
    assert vectors_in("1,5 -2 0,25\n3\n") == B


@test
def a_value_too_many_or_too_few_is_refused():
    for n in (20, 22):
        vectors_refused(wrapped([0.5] * 21, 8), "in:3:", f"expected {n}", rows=n)
    vectors_refused(wrapped([0.5] * 16, 4), "20 rows", "4 x 4", rows=20)
    vectors_refused("1.5,,2.5,3.5\n4.5\n", "in:1:", "empty")
    vectors_refused(table(zip(B, B)).replace(" 3.0", ""), "in:4:", "a number")


@test
def a_table_by_nodes_is_not_taken_for_a_wrapped_vector():
    values = [0.5 + k for k in range(12)]
    for text in (wrapped(values, 3), "fx fy fz m\n" + wrapped(values, 4)):
        vectors_refused(text, "--format wrapped", rows=12)
        assert vectors_in(text, "--format", "wrapped", rows=12) == values
    assert vectors_in("12\n" + wrapped(values, 3), rows=12) == values


@test
def convert_needs_the_length_or_the_flag():
    values = [0.5 + k for k in range(13)]
    refused(["convert", write("in", wrapped(values, 8)), "b.mtx"], "in:2:", "--format wrapped")
    for text, *flags in [(wrapped(values, 8), "--format", "wrapped"), ("13\n" + wrapped(values, 5),)]:
        report("convert", write("in", text), "b.mtx", *flags)
        assert read_vector("b.mtx") == values


@test
def pairs_in_brackets():
    for separator, inside in [(" ", ","), (",", ","), (";", ","), ("\t", " , ")]:
        lines = {place: separator.join([str(place[0] + 1), str(place[1] + 1), pair(value, inside)]) + "\n"
                 for place, value in HERMITIAN.items()}
        assert matrix_in("".join(lines.values())) == HERMITIAN
        assert matrix_in("%%MatrixMarket matrix coordinate complex hermitian\n4 4 7\n" + "".join(lower(lines).values())) == HERMITIAN
        for width in (1, 3, 4):
            assert vectors_in(wrapped([pair(value, inside) for value in COMPLEX_B], width, separator)) == COMPLEX_B
    dense = [pair(HERMITIAN.get((i, j), 0), ",").replace(".0", "") for i in range(4) for j in range(4)]
    assert matrix_in(wrapped(dense, 4)) == HERMITIAN
    assert matrix_in("(2,0) (1,1)\n(1,-1) (3,0)\n") == {(0, 0): 2, (0, 1): 1 + 1j, (1, 0): 1 - 1j, (1, 1): 3}


@test
def an_accountants_negative_number_is_not_complex():
    vectors_refused('"(1,234.50)"\n500.25\n3\n4\n', "in:1:", "minus sign")
    vectors_refused("2,5\n(1,5)\n3\n4\n", "in:", flags=["--decimal", "comma"])
    vectors_refused("2.5\n(1,5)\n3\n4\n", "in:1:", "(1.0,2.0)")
    vectors_refused("(1,234)\n" * 4, "--decimal point")
    assert vectors_in("(1,234)\n" * 4, "--decimal", "point") == [1 + 234j] * 4


main()

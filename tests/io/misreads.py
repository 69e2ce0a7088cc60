"""No row is dropped, and no header or total becomes data, without a message."""
import gzip

from support import samples
from support.harness import main, refused, test, write
from support.reading import matrix_in, vectors_in, vectors_refused
from support.samples import CSV, MARKET, REAL, B, table, triplets


def labelled(labels, separator, values=B):
    return "".join(f"{label}{separator}{value}\n" for label, value in zip(labels, values))


@test
def labels_may_hold_spaces():
    for separator in ",;\t":
        for labels in (["left end", "n1", "n2", "n3"], ["left end", "top of the mast", "node 7 b", "right end"],
                       ["n0", "n1", "far side", "\u00dcberlauf 2"]):
            assert vectors_in(f"node{separator}load\n" + labelled(labels, separator)) == B, (separator, labels)
    assert vectors_in("node name\tload in kN\n" + labelled(["left, top", "a", "b", "c"], "\t")) == B
    assert vectors_in("Young's modulus,210\nload case,2\nnode,load\n" + labelled("abcd", ",")) == B
    named = "".join(f"bar {k} left,{line}\n" for k, line in enumerate(CSV.splitlines()))
    assert matrix_in("part,row,col,value\n" + named.replace("bar 0", "the very first bar")) == REAL


@test
def a_first_row_with_words_is_not_a_title():
    vectors_refused("node,load\nleft end,7\n" + labelled(range(1, 5), ","), "in:2:", "'left end'")
    vectors_refused(labelled(["left end", *"abcd"], ",", [7.0, *B]), "in:1:", "'left end'")
    for separator in ",\t":
        for cell in ("about 1500.5", "15-", "n/a"):
            vectors_refused(labelled(["node", "left end", *"abcd"], separator, ["load", cell, *B]), "in:2:", f"'{cell}'")
    refused(["info", write("in", "[0,0] 4\n(1,1) 5\n")], "in:1:")
    for row in ("1,one,two", "n/a,n/a,n/a"):
        refused(["info", write("in", f"row,col,value\n{row}\n{CSV}")], "in:2:")


@test
def a_line_of_units_leaves_the_names_in_force():
    assert matrix_in("value,col,row\nN/m,-,-\n2,1,3\n5,2,1\n") == {(2, 0): 2, (0, 1): 5}


@test
def error_cells_are_errors_wherever_they_stand():
    for cell in ("#REF!", "#N/A", "#DIV/0!", "#name?", "#WERT!", "#\u00a1VALOR!", "#####", '"#NUM!"'):
        for separator in ", ;\t":
            lines = triplets(REAL, separator).splitlines(keepends=True)
            for at in (0, 4, 10):
                text = "".join([*lines[:at], separator.join([cell, "1", "5"]) + "\n", *lines[at:]])
                refused(["info", write("in", text)], f"in:{at + 1}:")
    refused(["info", write("in", "row,col,value\n#REF!,#REF!,#REF!\n" + CSV)], "in:2:", "'#REF!'")
    refused(["info", write("in", MARKET.replace("\n2 2", "\n#REF! 1 5\n2 2"))], "in:5:", "'#REF!'")
    vectors_refused(table(zip(B, [0] * 4), "\t").replace("\t0", "\t#N/A"), "in:1:", "'#N/A'")
    refused(["info", write("in", "row,col,value,note\n1,1,2,a\n2,2,2,#REF!\n")], "in:3:", "'#REF!'")
    assert matrix_in("#####\n#Important!\n### 2 plates\n#1,1,5\n" + CSV + "#done, at last!\n") == REAL


@test
def a_totals_row_is_refused_even_where_it_would_fit():
    for label in ("Total", "TOTAL:", "Grand total", "Sum of loads", "Summe", "All", "\u5408\u8ba1"):
        vectors_refused("node,load\n" + labelled(["a", "b", "c", label], ",", [1, 2, 4, 7]), "in:5:", "totals row")
    for label in ("Total", ""):
        rows = labelled([*(f"n{i}" for i in range(300)), label], ";", [0.5] * 300 + [150])
        vectors_refused("node;load\n" + rows, "in:302:", "totals row", rows=301)
    indexed = "".join(f"{k},{line}\n" for k, line in enumerate(CSV.splitlines()))
    refused(["info", write("in", f",row,col,value\n{indexed}Total,25,25,18.25\n")], "in:12:", "totals row")
    assert vectors_in("node,load\n" + labelled(["summit", "b", "c", "totem"], ",", [1, 2, 4, 7])) == [1, 2, 4, 7]


@test
def a_flag_never_turns_a_header_into_an_entry():
    floats = table(((i + 0.0, j + 0.0, value) for (i, j), value in REAL.items()), ",")
    for header, entries in [("4 4 10\n", triplets(REAL)), ("4 4 10\n", triplets(REAL, base=0)), ("0,1,2\n", floats)]:
        assert matrix_in(header + entries, "--format", "triplets") == REAL
    assert vectors_in("4 2\n4 3.5\n2 -2.5\n", "--format", "triplets") == [0, -2.5, 0, 3.5]
    assert vectors_in("4 1\n" + table(enumerate(B)), "--format", "triplets") == B
    vectors_refused("4 2\n1 3.5\n2 -2.5\n", "in:1:", "sized-triplets", flags=["--format", "triplets"])
    assert vectors_in("4 2\n1 3.5\n2 -2.5\n", "--format", "sized-triplets", "--index-base", "1") == [3.5, -2.5, 0, 0]
    assert vectors_in("4 2\n" + table(zip(B, B)), "--format", "table") == B + B


@test
def gigabytes_of_blank_lines_are_refused():
    boeing = samples.harwell(REAL, "RUA").splitlines(keepends=True)
    for start, filler in [("", "\n"), (MARKET.splitlines()[0], "\n"), (MARKET, "\r\n"), (CSV, "\n"), (CSV, " # a remark\n"),
                          ("Vec Object: 1 MPI process\n", " " * 200 + "Process [0]\n"), ("".join(boeing[:5]), " " * 20 + "\n")]:
        bomb = gzip.compress(start.encode()) + gzip.compress(filler.encode() * (2**24 // len(filler))) * 640
        refused(["info", write("in", bomb)], "in:", "MiB of blank lines" if start else "first MiB")


main()

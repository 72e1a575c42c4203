import pandas as pd
import pytest

from core.base.refusal import Refusal
from tests.support import said

HEADER = "shop,spend,visits\n"
ROWS = "a,1.5,3\nb,2.5,4\nc,4,5\nd,8.25,7\ne,3,1\n"
CLEAN = HEADER + ROWS


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("Sales, by shop\n\n" + CLEAN, "Sales, by shop"),
        ("Exported:,2026-01-05\nBy:,Ann\n\n" + CLEAN, "Exported:"),
        ("Title,,\n,,\n" + CLEAN, "Title"),
        ("# a comment\n" + CLEAN, "a comment"),
        (",Results,Results\n" + CLEAN, "Results"),
        ("shop,Results,\n,spend,visits\n" + ROWS, "Results"),
        (HEADER + ",EUR,per week\n" + ROWS, "per week"),
        ("sep=;\n" + CLEAN.replace(",", ";"), "sep="),
        ("```csv\n" + CLEAN + "```\n", "```"),
        (CLEAN + "Total,19.25,20\n", "row 7, “Total, 19.25, 20”"),
        (CLEAN + ",19.25,20\n", "totals"),
        (CLEAN + "Sum,19.25,20\nAverage,3.85,4\n\nSource: till records,,\n", "till records"),
        (CLEAN + "\n5 rows selected\n", "5 rows selected"),
        (CLEAN.replace("c,", "North total,4,\nc,"), "North total"),
        (HEADER + "Total,19.25,20\n" + ROWS, "totals"),
        (HEADER + ",-,-\n" + ROWS, "under the header"),
        (HEADER + "---,---,---\n" + ROWS, "under the header"),
        (CLEAN.replace("c,", HEADER + "c,"), "repetition of the header"),
        (CLEAN.replace("c,", "\n,,\n   \nc,"), "2 empty rows"),
        (CLEAN.replace("\n", "\r"), ""),
        (CLEAN.replace("\n", ",\r\n"), ""),
        (HEADER + ROWS.replace("\n", ",\n"), ""),
        (HEADER.replace("\n", ",\n") + ROWS, ""),
        (CLEAN.replace(",", " "), ""),
        (CLEAN.replace(",", " | "), ""),
        ('"shop", "spend", "visits"\n' + ROWS.replace(",", ", ").replace("1.5", '"1.5"'), ""),
    ],
)
def test_what_surrounds_the_table_is_left_out_and_listed(read, text, told):
    table = read(text)
    pd.testing.assert_frame_equal(table.frame.reset_index(drop=True), read(CLEAN).frame.reset_index(drop=True))
    assert told in said(table)


def test_rows_keep_their_number_in_the_file(read):
    table = read("Title\n" + HEADER + "a,1,2\n\nb,2,3,4\nc,3,4\n")
    assert table.frame.index.tolist() == [0, 3]
    assert table.layout.line_of(3) == 6
    [notice] = table.notices_about([])
    assert notice.serious
    assert "row 5, “b,2,3,4”" in notice.text


def test_a_row_without_its_last_cells_keeps_its_place(read):
    table = read(CLEAN.replace("b,2.5,4", "b,2.5"))
    assert table.frame["spend"].tolist() == [1.5, 2.5, 4, 8.25, 3]
    assert table.frame["visits"].isna().tolist() == [False, True, False, False, False]
    assert "row 3" in table.notices_about([])[0].text


def test_total_can_be_a_real_label(read):
    assert len(read("surgery,days\nTotal,3\nPartial,2\nPartial,4\nPartial,1\nTotal,5\n").frame) == 5
    assert len(read(CLEAN + "Total,19.25,20\n", keep_totals=True).frame) == 6
    assert len(read("surgery,side,days\n" + "Total,,3\nPartial,left,2\nPartial,right,4.5\n" * 9).frame) == 27
    assert len(read(CLEAN + ",19,2\n").frame) == 6


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (ROWS, ["Column 1", "Column 2", "Column 3"], 5),
        ("shop,2024,2025\n" + ROWS, ["shop", "2024", "2025"], 5),
        ("shop,2024\na,1\nb,2\n", ["shop", "2024"], 2),
        ("0,1\n1.5,2\n2.5,3\n", ["0", "1"], 2),
        (",spend,visits\n" + ROWS, ["Column 1", "spend", "visits"], 5),
        ("spend,visits\n" + ROWS, ["Column 1", "spend", "visits"], 5),
        ("from,to\nx,y\ny,z\n\nz,w\n", ["from", "to"], 3),
        ('"net\nspend", visits \n1,2\n', ["net spend", "visits"], 1),
        ("a,b,c,d,e\n1,,,,\n2,x,,,\n3,,,,\n4,,,,\n", list("abcde"), 4),
        ("spend\n1\n2\n3\n", ["spend"], 3),
    ],
)
def test_names(read, text, names, rows):
    table = read(text)
    assert (list(table.frame), len(table.frame)) == (names, rows)


def test_layout_is_shown_and_can_be_overruled(read):
    text = "x;y\nŁódź;1\nKraków;2\n".encode("cp1250")
    found = read(text).layout
    assert (found.encoding, found.delimiter, found.header_row) == ("cp1252", ";", 1)
    assert read(text, encoding="cp1250").frame["x"].tolist() == ["Łódź", "Kraków"]
    assert list(read(text, header_row=0).frame) == ["Column 1", "Column 2"]
    assert list(read(CLEAN, header_row=2).frame) == ["a", "1.5", "3"]
    assert read("x\n1,5\n2,25\n3,5\n", delimiter=";").frame["x"].tolist() == [1.5, 2.25, 3.5]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("rows", ["Zürich||0|2000-01-01|no\n" * 3, "€1|€2|€3|€4|€5\n" * 9])
def test_text_that_looks_nothing_like_prose_is_decoded(read, encoding, rows):
    assert "città" in read(f"città|amount|count|day|member\n{rows}".encode(encoding)).kinds


def test_a_name_that_appears_twice_is_refused_until_one_is_set_aside(read):
    text = "x,y,x\n1,2,3\n4,5,6\n7,8,8\n"
    with pytest.raises(Refusal, match="both called “x”"):
        read(text).use(["x"])
    assert read(text).use(["x (2)"])["x (2)"].tolist() == [3, 6, 8]
    assert read(text, kinds={"x (2)": "ignore"}).use(["x"])["x"].tolist() == [1, 4, 7]
    assert len(read("x,y,x\n1,2,1\n4,5,4\n").use(["x"])) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        (HEADER, "no rows"),
        (HEADER + ",,\n", "no rows"),
        (CLEAN.replace("b,", '"b,'), "never closed"),
        (CLEAN.replace(",4\n", ',"4\n'), "never closed"),
        ("a,b,c\n" + "1,5,2,5,x\n" * 9 + "1,2,y\n", "Too many rows"),
        (b"PK\x03\x04rest", "is not text"),
        (b"a,b\n\x81\x8d,1\n", "encoding"),
    ],
)
def test_a_file_without_a_sound_table_is_refused(read, content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content)

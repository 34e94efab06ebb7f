import gzip

import pytest

from mol_core.errors import InputError
from mol_core.tables import open_like
from mol_core.tables.columns import Column, ReadOptions

CLEAN = "color,x,y\nrosé,1.5,3\nred,2.25,\nred,-4,5\n"
CELLS = {"color": ["rosé", "red", "red"], "x": [1.5, 2.25, -4], "y": [3, None, 5]}
SEMICOLONS = CLEAN.replace(",", ";")
SAVED_AS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "empty trailing columns": CLEAN.replace("\n", ",,\n"),
    "trailing delimiter below the header": "color,x,y\nrosé,1.5,3,\nred,2.25,,\nred,-4,5,\n",
    "empty first column": "," + CLEAN.replace("\n", "\n,"),
    "trimmed row": CLEAN.replace("2.25,", "2.25"),
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": 'x, color, y\n1.5, "rosé", 3\n2.25, "red",\n-4, "red", 5\n',
    "title": "Wines\n\n" + CLEAN,
    "title that is a column's name": "y,,\n" + CLEAN,
    "titles with commas": "Wines, 2024\nRed, white\n" + SEMICOLONS.replace(".", ","),
    "export details": "Exported,2024-01-31\nRows,3\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "total and note": CLEAN + "Total,-0.25,8\n\nSource: cellar\n",
    **{f"missing {na}": CLEAN.replace("2.25,", f"2.25,{na}") for na in ("NA", "N/A", "?", "-")},
}


@pytest.mark.parametrize("expect", [(), ("y",)])
@pytest.mark.parametrize("way", SAVED_AS)
def test_ordinary_ways_of_saving_give_the_same_table(read, cells, way, expect):
    table = read(SAVED_AS[way], expect)
    assert cells(table) == CELLS
    assert table.raw().shape == (3, 3)


def test_utf8_that_is_unlike_prose_is_still_utf8(read, cells):
    text = "a,b\n" + 'Rêve d\'été,-24.54903\n"(o/oo), 1",~^|#@\n' * 3
    assert cells(read(text, text=("b",)))["a"][0] == "Rêve d'été"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\tb\n1,5\t2,5\n3,5\t4,5\n", {"a": [1.5, 3.5], "b": [2.5, 4.5]}),
        ("y,tags\n1,a|b|c\n2,d|e|f\n", {"y": [1, 2], "tags": ["a|b|c", "d|e|f"]}),
        ("y,tags\n1,a;b;c\n2,d;e\n", {"y": [1, 2], "tags": ["a;b;c", "d;e"]}),
        ('y,say\n1,"a,\nb"\n2,"""c"""\n', {"y": [1, 2], "say": ["a,\nb", '"c"']}),
        ("y\n1\n2\n", {"y": [1, 2]}),
        ("Tags, 2024\ny;tags\n1;a|b|c\n2;d|e|f\n", {"y": [1, 2], "tags": ["a|b|c", "d|e|f"]}),
        ('y;say\n1;"a,\nb,\nc,"\n2;"d,\ne,"\n', {"y": [1, 2], "say": ["a,\nb,\nc,", "d,\ne,"]}),
    ],
)
def test_delimiters_inside_cells_do_not_split_them(read, cells, text, expected):
    assert cells(read(text)) == expected


def test_skipped_lines_get_a_notice(read):
    above, below = read("Wines\n" + CLEAN + "Total,1,8\n").notices
    assert "'Wines'" in above
    assert "'Total'" in below


def test_a_category_called_total_is_data(read):
    assert len(read("kind,y\nTotal,1\npart,2\nTotal,3\n").frame()) == 3


def test_raw_has_the_cells_as_written(read):
    raw = read("a;b\n1,50;NA\n\n2,00; x\n").raw()
    assert raw.to_dict("list") == {"a": ["1,50", "2,00"], "b": ["NA", " x"]}


@pytest.mark.parametrize("expect", [(), ("y",)])
@pytest.mark.parametrize(
    "text",
    [
        "1.5,2,red\n3,4,white\n",
        "red,big\nwhite,small\nred,small\n",
        "01/02/2024;1,100;lost;0;0\n02/02/2024;1,200;3;0;1\n03/02/2024;1,300;4;1;0\n",
        "1.5,lost,3\n2.5,7,4\n3.5,8,5\n",
        "lost,0,0\n7,1,0\n8,0,1\n",
    ],
)
def test_a_file_without_a_header_asks_for_one(read, text, expect):
    with pytest.raises(InputError, match=r"no header.*header="):
        read(text, expect)


def test_the_header_option_names_the_columns(read, cells):
    assert cells(read("1,2\n3,4\n", header=("a", "b"))) == {"a": [1, 3], "b": [2, 4]}
    with pytest.raises(InputError, match=r"3 names.*2 columns"):
        read("1,2\n3,4\n", header=("a", "b", "c"))


@pytest.mark.parametrize("header", ["0,1,2", "2010,2015,2020", "y,400.5,410", "y,1/2/20,1/3/20"])
def test_numbers_can_be_names(read, header):
    table = read(header + "\n5,3,8\n6,1,1\n")
    assert [column.name for column in table.columns] == header.split(",")


def test_blank_and_repeated_names_are_those_of_pandas(read):
    table = read(",a,a,y\n7,1,2,3\n5,4,5,6\n")
    assert list(table.frame()) == ["Unnamed: 0", "a", "a.1", "y"]
    with pytest.raises(InputError, match="several columns named 'y'"):
        read("y,y\n1,2\n", ["y"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Row 3 .* more cells"),
        ("a,b\nr1,1,2\nr2,3,4\n", "more cells"),
        ('a,b\n1,x\n2,"y\n3,z\n4,w\n', "never closed"),
        ('a,b\nx,1\n"y,2\nz,3\nw,4\n', "never closed"),
        pytest.param("a,b\n1," + "x" * 140_000, "cell of over 131,072", id="long cell"),
        pytest.param("a,b\n" + "1,2\n" * 200 + "x" * 2**22, "row of over 1 MiB", id="long row"),
        (b"\x89PNG\r\n\x1a\n\x00\x00", "not text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cannot be read"),
        (b"PAR1 and no more", "cannot be read"),
        (b"PK\x03\x04 and no more", "cannot be read"),
    ],
)
def test_a_broken_file_is_refused_in_one_line(read, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(content)
    assert "\n" not in str(refusal.value)


def test_a_path_is_never_a_pattern(read, write, cells, tmp_path):
    write("y\n1\n", "a1.csv")
    assert cells(read(write("y\n2\n", "a[1]'.csv"))) == {"y": [2]}
    with pytest.raises(InputError, match="no file"):
        read(tmp_path / "a*.csv")


@pytest.mark.parametrize("word", ["é", "µg/m³", "€5", "ÄÖÜ", "½", "±0.5 ²", "„Größe“"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_symbols_survive_every_encoding(read, cells, word, encoding):
    text = f"{word} é é,b\n" + f"{word},#N/A\n" * 40
    table = read(text.encode(encoding), text=(f"{word} é é",))
    assert cells(table)[f"{word} é é"][0] == word


def test_a_stray_windows_byte_in_utf8_shows_in_the_notice_and_is_refused_as_utf8(read):
    content = "town,y\nZürich,1\nGenève,2\n".encode() + "Genève,3\n".encode("cp1252")
    (notice,) = read(content).notices
    assert "If 'ZÃ¼rich' looks wrong, name its encoding with `encoding=`" in notice
    with pytest.raises(InputError, match=r"cannot be read.*encoding="):
        read(content, encoding="utf-8")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("town", "encoding"),
    [
        ("Plzeň", "cp1250"),
        ("Москва", "Windows-1251"),
        ("東京表", "shift_jis"),
        ("Zürich", "mac-roman"),
        ("Zürich", "utf-16-le"),
        ("Zürich", "utf-32"),
        ("Zürich", "utf-8-sig"),
    ],
)
def test_any_other_encoding_is_read_once_it_is_named(read, cells, town, encoding, pack):
    table = read(pack(f"{town};y\n{town};1\nBrno;2\n".encode(encoding)), encoding=encoding)
    assert cells(table) == {town: [town, "Brno"], "y": [1, 2]} and table.notices == ()


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8", "utf-8-sig", "utf-16"])
def test_a_second_table_in_unicode_ignores_the_first_ones_encoding(write, cells, encoding):
    second = write("town,y\nPlzeň,1\n".encode(encoding))
    table = open_like(second, [Column("town", "text")], ReadOptions(encoding="cp1250"))
    assert cells(table) == {"town": ["Plzeň"]}


@pytest.mark.parametrize("name", ["klingon", "hex", "undefined", "a\0b"])
def test_an_unknown_encoding_is_refused(read, name):
    with pytest.raises(InputError, match=r"no encoding.*encoding='cp1250'"):
        read(CLEAN, encoding=name)


def test_a_windows_encoding_is_told_with_a_word_to_check(read):
    (notice,) = read("town,y\nPlzeň,1\nBrno,2\n".encode("cp1250")).notices
    assert "Windows-1252. If 'Plzeò' looks wrong" in notice


def test_cells_that_look_the_same_are_one_group(read, cells):
    table = read("town,y\nZu\u0308rich,1\nZürich,2\nLe\xa0Locle,3\nLe Locle,4\n", ["town"])
    assert cells(table)["town"] == ["Zürich", "Zürich", "Le Locle", "Le Locle"]


@pytest.mark.parametrize(
    ("name", "first", "noticed"),
    [("sold", 45632, True), ("birth_date", 29000.5, True), ("salary", 29000, False)],
)
def test_a_spreadsheets_day_numbers_get_a_notice(read, name, first, noticed):
    table = read(f"{name},y\n{first},1\n45700,2\n")
    assert any("format the column as dates" in notice for notice in table.notices) == noticed


def test_a_day_number_where_dates_were_learned_is_refused(write):
    with pytest.raises(InputError, match=r"'45632'.*Format the column as dates"):
        open_like(write("sold,y\n45632,1\n"), [Column("sold", "date")], ReadOptions())


def test_a_likely_placeholder_gets_one_notice_until_it_is_declared(read):
    text = "a,b,c\n1.5,-200,-100\n-200,3,5\n2.5,7,99\n"
    (notice,) = read(text).notices
    assert "missing='-200'" in notice
    assert read(text, missing=("-200",)).notices == ()


@pytest.mark.parametrize("expect", [["message"], []])
@pytest.mark.parametrize("mark", ";,|\t")
def test_a_column_of_sentences_is_not_split(read, cells, mark, expect):
    """A spreadsheet quotes only its own delimiter. Without the name, most lines must lack it."""
    texts = [f"I paid {at}{mark} it never came" for at in range(12)]
    if not expect:
        texts[1::2] = [f"Thanks for order {at}" for at in range(6)]
    table = read("\n".join(["message", *texts]), expect)
    assert cells(table) == {"message": texts}


def test_the_delimiter_is_the_headers_whatever_the_cells_hold(read, cells):
    rows = [f"a{at};b;c;d" + ",yes" * (at == 3) for at in range(9)]
    found = cells(read("\n".join(["Sales", "tags,sales", *rows]), ["sales"]))
    assert found["tags"] == [row.partition(",")[0] for row in rows]

import pytest

from graphedit_core import InputError
from graphedit_core.formats import AmbiguousInput

NAMES_BY_ENCODING = {
    "cp932": ["田中", "佐藤", "さくら"],
    "gbk": ["张三", "李四", "北京"],
    "cp950": ["張三", "趙六", "台北"],
    "cp949": ["김민수", "이영희", "서울"],
    "cp1251": ["Иван", "Мария", "Ольга"],
    "cp1253": ["Νίκος", "Αθήνα", "Μαρία"],
}


def encode_edge_list(names, encoding):
    return "source,target\n{0},{1}\n{1},{2}\n".format(*names).encode(encoding)


@pytest.mark.parametrize("encoding", NAMES_BY_ENCODING)
def test_non_western_code_page_requires_encoding_option(encoding, open_content):
    data = encode_edge_list(NAMES_BY_ENCODING[encoding], encoding)
    with pytest.raises(AmbiguousInput, match=r"edges\.csv: The file is not UTF-8") as exception_info:
        open_content(data)
    assert exception_info.value.option == "encoding"
    assert encoding in exception_info.value.choices
    assert list(open_content(data, encoding=encoding).network.ids) == NAMES_BY_ENCODING[encoding]


@pytest.mark.parametrize(
    "names",
    [
        ["Müller", "Größe", "Özil"],
        ["Núñez", "João", "Zoë"],
        ["O\u2019Brien", "Ann", "Søren"],
        ["é", "b", "c"],
        ["Pääkkönen", "Ann", "Bob"],
        ["CONCEIÇÃO", "JOÃO", "ASSUNÇÃO"],
        ["Facture n° 12", "5°C", "10€"],
    ],
)
def test_windows_1252_is_assumed_with_a_note(names, open_content):
    result = open_content(encode_edge_list(names, "cp1252"))
    assert list(result.network.ids) == names
    assert result.notes == ["edges.csv was read as Windows-1252. If letters look wrong, set its encoding."]
    assert not open_content(encode_edge_list(names, "cp1252"), encoding="cp1252").notes
    assert not open_content(encode_edge_list(names, "utf-8")).notes


def test_xml_declaration_overrides_encoding_option(open_content):
    xml = '<?xml version="1.0" encoding="ISO-8859-1"?><graphml><graph><node id="Müller"/></graph></graphml>'
    assert list(open_content(xml.encode("latin1"), "a.graphml", encoding="cp1251").network.ids) == ["Müller"]


@pytest.mark.parametrize("node", ["e\u0301", "a "])
def test_node_table_matches_unnormalized_document_ids(node, open_content):
    xml = f'<graphml><graph><node id="{node}"/><node id="b"/></graph></graphml>'
    network = open_content(xml, "a.graphml", nodes=f"id,age\n{node},3\nb,4\n").network
    assert network.nodes["age"].to_dict() == {node: 3, "b": 4}


def test_encoding_option_does_not_apply_to_utf8_node_table(open_content):
    network = open_content(
        encode_edge_list(NAMES_BY_ENCODING["gbk"], "gbk"), nodes="id,city\n张三,上海\n", encoding="GBK"
    ).network
    assert network.nodes.loc["张三", "city"] == "上海"


@pytest.mark.parametrize(("encoding", "name"), [("ISO-8859-1", "Määttä Jääskeläinen"), ("ISO-2022-JP", "東京")])
def test_declared_encoding_bypasses_detection(encoding, name, open_content):
    xml = f'<?xml version="1.0" encoding="{encoding}"?><graphml><graph><node id="{name}"/></graph></graphml>'
    assert list(open_content(xml.encode(encoding)).network.ids) == [name]


def test_utf16_without_bom_is_read_with_encoding_option(open_content):
    assert list(open_content(encode_edge_list("abc", "utf-16-le"), encoding="utf-16-le").network.ids) == ["a", "b", "c"]


def test_multibyte_xml_declaration_is_applied(open_content):
    xml = '<?xml version="1.0" encoding="Shift_JIS"?><graphml><graph><node id="東京、大阪"/></graph></graphml>'
    assert list(open_content(xml.encode("shift_jis"), "a.graphml").network.ids) == ["東京、大阪"]


@pytest.mark.parametrize(("encoding", "message"), [("klingon", "encoding must be"), ("ascii", "not text in")])
def test_invalid_encoding_raises_input_error(encoding, message, open_content):
    with pytest.raises(InputError, match=message):
        open_content(encode_edge_list(NAMES_BY_ENCODING["gbk"], "gbk"), encoding=encoding)

"""The VOTable document that describes a table, built without the cost of importing astropy."""

import re
from collections.abc import Mapping, Sequence
from xml.etree import ElementTree

import pyarrow as pa

from lightsift.catalogs.schema import Field

# XML 1.0 has no way to write these.
CONTROL_CHARACTERS = r"[\x00-\x08\x0b\x0c\x0e-\x1f]"
_XML_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.\-]*")
_DATATYPES = {
    pa.bool_(): "boolean",
    pa.int16(): "short",
    pa.int32(): "int",
    pa.int64(): "long",
    pa.float32(): "float",
    pa.float64(): "double",
    pa.string(): "unicodeChar",
}
# Version 1.4 keeps the name space of 1.3.
_NAMESPACE = "http://www.ivoa.net/xml/VOTable/v1.3"


def votable_header(fields: Sequence[Field], metadata: Mapping[str, str]) -> str:
    """A VOTable with no DATA element."""
    root = ElementTree.Element("VOTABLE", version="1.4", xmlns=_NAMESPACE)
    resource = ElementTree.SubElement(root, "RESOURCE")
    for name, value in metadata.items():
        ElementTree.SubElement(resource, "INFO", name=name, value=value)
    table = ElementTree.SubElement(resource, "TABLE", name="lightsift")
    for field in fields:
        element = ElementTree.SubElement(table, "FIELD", _attributes(field))
        ElementTree.SubElement(element, "DESCRIPTION").text = field.description
    ElementTree.indent(root)
    document = ElementTree.tostring(root, encoding="unicode")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + re.sub(CONTROL_CHARACTERS, " ", document)


def _attributes(field: Field) -> dict[str, str]:
    is_list = pa.types.is_list(field.type)
    attributes = {
        "name": field.name,
        # astropy names columns by ID, and would make "prob_SN Ia" a second, empty "prob_SN_Ia".
        "ID": "" if _XML_NAME.fullmatch(field.name) else field.name,
        "datatype": _DATATYPES[field.type.value_type if is_list else field.type],
        "arraysize": "*" if is_list else str(field.width) if field.type == pa.string() else "",
        "unit": field.unit,
        "ucd": field.ucd,
    }
    return {key: value for key, value in attributes.items() if value}

"""Small PDF files, written out object by object."""

PICTURE = None
_LOCK = f"/Encrypt <</Filter/Standard/V 1/R 2/P -4/O <{'ab' * 32}>/U <{'cd' * 32}>>> /ID [<01><01>]"


def write_pdf(path, pages, locked=False):
    """Each page is its lines of ASCII text, or `PICTURE`."""
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids [{kids}]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for page in pages:
        if page is PICTURE:
            drawing = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
        else:
            drawing = "BT /F 10 Tf 12 TL 50 750 Td " + " ".join(f"({line}) Tj T*" for line in page) + " ET"
        objects.append(
            "<</Type/Page/Parent 2 0 R/MediaBox [0 0 612 792]/Resources <</Font <</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream")
    content, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += f"{len(content):010} 00000 n \n"
        content += f"{number} 0 obj\n{body}\nendobj\n"
    trailer = f"trailer <</Size {len(objects) + 1}/Root 1 0 R {_LOCK * locked}>>"
    path.write_bytes(f"{content}{index}{trailer}\nstartxref\n{len(content)}\n%%EOF".encode())
    return path


def write_handbook(path):
    """Too long for SmolLM2's context, with two facts in it."""
    pages = [
        [f"Shelf {page} holds crate {line} of plain grey bolts." for line in range(15)] for page in range(90)
    ]
    pages[41] = ["The lighthouse keeper is called Marta."]
    pages[76] = ["The ferry leaves at nine."]
    return write_pdf(path, pages)

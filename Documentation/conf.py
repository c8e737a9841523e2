# SPDX-License-Identifier: MIT
"""Sphinx's settings, and what turns a page of the manual into a man page."""

import re
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform

HEADER = Path(__file__).parent.parent / "include/uapi/linux/vyoma.h"

project = "Vyoma"
version = release = re.findall(r'VYOMA_RELEASE "(.*)"', HEADER.read_text())[0]

highlight_language = "none"
# They would turn the two dashes of an option into one.
smartquotes = False

html_show_copyright = False
html_copy_source = False
html_theme_options = {"page_width": "1100px"}

# The page, the name and section of its man page, and its NAME line.
MAN_PAGES = [
    ("running", "vyoma-run", 1, "run a WASI app or a Linux program that talks by lines"),
    ("vyomactl", "vyomactl", 1, "watch, call and manage Vyoma's apps"),
    ("vyoma-compile", "vyoma-compile", 1, "compile WebAssembly for vyoma-run"),
    ("vyoma-pack", "vyoma-pack", 1, "work on keys and packages for vyomactl"),
    ("vyoma-fleet", "vyoma-fleet", 1, "work on a fleet of boxes for vyomactl"),
    ("manifest", "vyoma.toml", 5, "the manifest of a Vyoma app, and its sandbox"),
    ("package-format", "vyoma-package", 5, "Vyoma's packages, keys, grants and store"),
    ("lines", "vyoma-lines", 7, "the line protocol of Vyoma's apps"),
    ("drivers", "vyoma-drivers", 7, "apps that drive serial and HID devices"),
    ("upgrades", "vyoma-upgrades", 7, "shipping and upgrading Vyoma's apps"),
    ("storage", "vyoma-storage", 7, "what Vyoma does when a disk fails or fills"),
    ("security", "vyoma-security", 7, "whom Vyoma trusts, and its limits"),
    ("events", "vyoma-events", 7, "the kernel's record of apps and devices"),
    ("daemon", "vyomad", 8, "start Vyoma's apps, and keep them running"),
    ("link", "vyoma-link", 8, "join a Vyoma box to others, through an MQTT broker"),
]
MAN_NAMES = {page: f"{name}({section})" for page, name, section, _ in MAN_PAGES}
man_pages = [(page, name, summary, "", section) for page, name, section, summary in MAN_PAGES]


def section(title: str, body: list[nodes.Node]) -> nodes.section:
    return nodes.section("", nodes.title(text=title), *body)


def as_list(table: nodes.table) -> nodes.definition_list:
    """tbl fits prose badly into a terminal, so each row becomes a term and its definition."""
    rows = list(table.findall(nodes.row))
    labels = [cell.astext() for cell in rows.pop(0)] if table.next_node(nodes.thead) else []
    items = nodes.definition_list()
    for row in rows:
        definition = nodes.definition()
        for column, cell in enumerate(row[1:], 1):
            if cell.children and len(labels) > 2 and labels[column] != "Meaning":
                cell[0].insert(0, nodes.Text(f"{labels[column]}: "))
            definition.extend(cell.children)
        items += nodes.definition_list_item("", nodes.term("", "", *row[0][0]), definition)
    return items


class ManPage(SphinxPostTransform):
    """Gives a page the sections that man's readers expect, and links that they can follow."""

    formats = ("man",)
    # Before Sphinx resolves the links, and forgets where they led.
    default_priority = 5

    def run(self, **kwargs: Any) -> None:
        page = self.document.next_node(nodes.section)
        see_also = self.name_links()
        for table in list(page.findall(nodes.table)):
            table.replace_self(as_list(table))

        opening = [node for node in page[1:] if not isinstance(node, nodes.section)]
        head = []
        if opening and isinstance(opening[0], nodes.literal_block):
            head.append(section("Synopsis", opening[:1]))
        head.append(section("Description", opening[len(head) :]))
        page[1 : 1 + len(opening)] = head
        # A hyphen at the end of a line would pass for part of a name.
        page.insert(1, nodes.raw(text=".nh\n.ad l\n", format="manpage"))
        if see_also:
            page.append(section("See also", [nodes.paragraph(text=", ".join(see_also))]))

    def name_links(self) -> list[str]:
        names = set()
        for link in list(self.document.findall(pending_xref)):
            name = MAN_NAMES.get(link["reftarget"])
            if name:
                names.add(name)
                text = link.astext() if link["refexplicit"] else name
                link.replace_self(nodes.Text(text))
        return sorted(names)


def setup(app: Sphinx) -> None:
    app.add_post_transform(ManPage)

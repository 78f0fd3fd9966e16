"""MkDocs hooks that complete the manual: its reference, its navigation and the files it cites."""

import posixpath
import re
import sys
from importlib import import_module
from pathlib import Path

from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
LINK = re.compile(r"(?<=\]\()([^)#:]+)(?=[)#])")

sys.path.insert(0, str(ROOT))
dynproto = import_module("dynproto")
SUBPACKAGES = [name for name in dynproto.__all__ if (ROOT / "dynproto" / name).is_dir()]
PACKAGES = [dynproto, *(import_module(f"dynproto.{name}") for name in SUBPACKAGES)]


def section(config, title):
    return next(entry[title] for entry in config.nav if title in entry)


def listed(entries):
    for entry in entries.values() if isinstance(entries, dict) else entries:
        yield from [entry] if isinstance(entry, str) else listed(entry)


def reference_path(package):
    return f"reference/{package.__name__}.md"


def reference_page(package):
    names = [name for name in package.__all__ if package is not dynproto or name not in SUBPACKAGES]
    entries = [f"::: {package.__name__}.{name}" for name in sorted(names, key=str.lower)]
    return "\n\n".join([f"# {package.__name__}", package.__doc__, *entries])


def outside_file(page, link):
    """Return the file of the repository that a page's link names, unless it is in the manual."""
    target = (page.parent / link).resolve()
    return target if target.is_file() and not target.is_relative_to(DOCS) else None


def copy_path(file):
    return f"files/{file.relative_to(ROOT).as_posix().removesuffix('.md')}.md"


def copy_page(file):
    text = file.read_text("utf-8")
    if file.suffix == ".md":
        # Its own links lead further into the repository, so only their words are kept.
        return re.sub(r"\[([^]]*)\]\((?!\w+:)[^)]*\)", r"\1", text)
    return f"# {file.relative_to(ROOT).as_posix()}\n\n````{file.suffix[1:]}\n{text}````\n"


def on_config(config):
    pages = {path.relative_to(DOCS).as_posix() for path in DOCS.rglob("*.md")}
    section(config, "Guide").extend(sorted(pages - set(listed(config.nav))))
    section(config, "Reference").extend(map(reference_path, PACKAGES))


def on_files(files, config):
    for package in PACKAGES:
        content = reference_page(package)
        files.append(File.generated(config, reference_path(package), content=content))
    cited = {
        outside_file(page, link)
        for page in DOCS.rglob("*.md")
        for link in LINK.findall(page.read_text("utf-8"))
    }
    for file in sorted(cited - {None}):
        unlisted = InclusionLevel.NOT_IN_NAV
        files.append(
            File.generated(config, copy_path(file), content=copy_page(file), inclusion=unlisted)
        )


def on_page_markdown(markdown, page, **_):
    def relink(link):
        file = outside_file(DOCS / page.file.src_uri, link[0])
        folder = posixpath.dirname(page.file.src_uri) or "."
        return posixpath.relpath(copy_path(file), folder) if file else link[0]

    return LINK.sub(relink, markdown)

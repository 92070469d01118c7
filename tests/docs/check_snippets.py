#!/usr/bin/env python3
"""Fails unless each C++ block in README.md and docs/ is, apart from indentation, a piece of a compiled source."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

CPP_LANGUAGES = {"c", "c++", "cc", "cpp", "cu", "cuda", "cxx", "hpp"}
FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})[ \t]*(\S*)[^\n]*\n(.*?)(?:^[ \t]*\1[`~]*[ \t]*$|\Z)", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    first_line: int
    lines: list[str]


def unindented(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines()]


def cpp_blocks(page: str) -> Iterator[Block]:
    for fence in FENCE.finditer(page):
        if fence[2].lower() in CPP_LANGUAGES:
            yield Block(page.count("\n", 0, fence.start(3)) + 1, unindented(fence[3]))


def is_compiled(source: Path, root: Path) -> bool:
    """The build takes all of tests/docs, and elsewhere what the folder's CMakeLists.txt names."""
    if source.parent in (root / "tests/docs", root / "tests/docs/programs"):
        return source.suffix == ".cu"
    listing = source.with_name("CMakeLists.txt")
    if source.parent.name == "compile_errors" or not listing.is_file():
        return False
    words = re.split(r"[\s()]+", re.sub(r"#.*", "", listing.read_text(encoding="utf-8")))
    return source.name in words or source.stem in words


def compiled_sources(root: Path) -> dict[Path, list[str]]:
    files = (file for folder in ("samples", "tests") for file in sorted((root / folder).rglob("*")))
    return {
        file.relative_to(root): unindented(file.read_text(encoding="utf-8"))
        for file in files
        if file.suffix in (".cpp", ".cu") and is_compiled(file, root)
    }


def longest_start(block: list[str], source: list[str]) -> int:
    """How many of the block's first lines the source has in a row."""
    longest = 0
    for start in range(len(source)):
        count = 0
        while count < min(len(block), len(source) - start) and block[count] == source[start + count]:
            count += 1
        longest = max(longest, count)
    return longest


def complaints(root: Path) -> Iterator[str]:
    sources = compiled_sources(root)
    for page in [root / "README.md", *sorted((root / "docs").rglob("*.md"))]:
        for block in cpp_blocks(page.read_text(encoding="utf-8")):
            matches = ((longest_start(block.lines, lines), name) for name, lines in sources.items())
            matched, closest = max(matches, default=(0, root))
            if matched < len(block.lines):
                problem = f"the block departs from {closest} here" if matched else "no compiled source has this line"
                yield f"{page.relative_to(root)}:{block.first_line + matched}: {problem}: {block.lines[matched]}"


def main() -> int:
    found = list(complaints(Path(__file__).resolve().parents[2]))
    if found:
        print(*found, "Quote a sample or a test, or put the code in a .cu file in tests/docs/.", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

"""Tries check_snippets.py on small projects."""

import tempfile
import unittest
from pathlib import Path

from check_snippets import complaints

SOURCE = "void f() {\n  one();\n  two();\n  three();\n}\n"


def check(page: str, source_name: str = "tests/docs/page.cu") -> list[str]:
    files = {
        "README.md": "",
        "docs/page.md": page,
        "samples/CMakeLists.txt": "add_executable(listed listed.cu)  # but not stray.cu\n",
        source_name: SOURCE,
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, encoding="utf-8")
        return list(complaints(Path(folder)))


class CheckSnippets(unittest.TestCase):
    def test_indentation_and_other_languages_do_not_matter(self) -> None:
        self.assertEqual(check("```sh\nls\n```\n```cpp\none();\n    two();\n```\n"), [])

    def test_a_gap_is_reported_with_its_line(self) -> None:
        self.assertEqual(
            check("Text\n```cpp\none();\nthree();\n```\n"),
            ["docs/page.md:4: the block departs from tests/docs/page.cu here: three();"],
        )

    def test_every_kind_of_fence_is_checked(self) -> None:
        for page in ("- Item\n  ```C++\n  four();\n  ```\n", "~~~cuda\nfour();\n~~~\n", "```cpp\nfour();\n"):
            self.assertEqual(len(check(page)), 1, page)

    def test_only_compiled_sources_count(self) -> None:
        page = "```cpp\none();\n```\n"
        self.assertEqual(check(page, "samples/listed.cu"), [])
        self.assertEqual(len(check(page, "samples/stray.cu")), 1)


if __name__ == "__main__":
    unittest.main()

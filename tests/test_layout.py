import ast
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for file in (*ROOT.glob("analytics/**/*.py"), *ROOT.glob("components/**/*.py")):
        for node in ast.parse(file.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(str(file.relative_to(ROOT)))
    assert len(homes) > 100
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}


def test_the_tests_and_files_that_the_docs_name_exist():
    pages = ROOT.glob("docs/*.md")
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    sources = "".join(file.read_text(encoding="utf-8") for file in ROOT.glob("tests/**/*.py"))
    tests = set(re.findall(r"`(test_\w+)`", text))
    files = set(re.findall(r"`((?:analytics|components|assets|tests|benchmarks)/[\w/.]+)`", text))
    assert tests and files
    assert tests - set(re.findall(r"^def (test_\w+)", sources, re.MULTILINE)) == set()
    assert {file for file in files if not (ROOT / file).exists()} == set()

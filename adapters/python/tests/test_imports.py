import ast
from graphlib import TopologicalSorter
from pathlib import Path

import polybolt

MODULES = {path.stem: path for path in Path(polybolt.__file__).parent.glob("*.py")}


def modules_imported_by(path):
    """Finds every relative import, including those inside functions and under `if TYPE_CHECKING`."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            names = [node.module] if node.module else [alias.name for alias in node.names]
            yield from (name if name in MODULES else "__init__" for name in names)


def test_no_modules_import_each_other_in_a_circle():
    imports = {name: set(modules_imported_by(path)) for name, path in MODULES.items()}
    assert {"_batch_bolt", "_bolt_driver"} <= imports["bolt"], "lazy and type-only imports must be found"
    # This raises a CycleError that lists the modules of the circle.
    TopologicalSorter(imports).prepare()

"""Works out what the ops of a package lack, and has its skeletons written."""

import ast
import importlib
import sysconfig
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from opwright._doors.ops import libraries
from opwright_codegen._diagnostics import GenerationError, quoted
from opwright_codegen._implementation import implementations, importing
from opwright_codegen._output.formatting import Style
from opwright_codegen._output.render import Templates
from opwright_codegen._paths import relative_path
from opwright_codegen._python.callbacks import SKELETON_MESSAGE
from opwright_codegen._python.interface import Interface
from opwright_codegen._python.names import KEYWORDS, Namer, snake_case
from opwright_codegen._scaffold.module import KernelModule, module_files
from opwright_codegen._scaffold.skeletons import ROLES, Role
from opwright_codegen._settings import Settings
from opwright_codegen._targets.python.implement import implement_name


class Scaffold:
    """Writes the skeletons of one package. Each method yields a line for each that it wrote."""

    def __init__(self, settings: Settings, interfaces: Sequence[Interface], project: Path) -> None:
        self._settings = settings
        self._interfaces = interfaces
        self._templates = Templates(settings.templates)
        self._style = Style.from_table(settings.black)
        with importing(settings) as (self._package, self._source_root):
            self._families = libraries[self._package]
        self._own_folders = project.resolve(), self._source_root
        if not all(x.isidentifier() and x not in KEYWORDS for x in self._package.split(".")):
            raise GenerationError(f"Python code cannot import {quoted(self._package)}; rename it")

    def write_functions(self, ops: Collection[str], parts: Collection[str]) -> Iterator[str]:
        files = self._kernel_files()
        implemented = implementations(self._settings)
        lacking: dict[str, list[tuple[Interface, Role]]] = {}
        for interface in self._interfaces:
            op = interface.op
            for role in (ROLES[part] for part in ROLES if part in parts and op.name in ops):
                if role.is_needed(op) and getattr(implemented[op.name], role.decorator) is None:
                    module = str(self._families[op.name].kernels)
                    lacking.setdefault(module, []).append((interface, role))
        paths = {module: self._own(files[module]) for module in lacking}
        for module, path in paths.items():
            with importing(self._settings):
                namespace = vars(importlib.import_module(module))
            names = self._add_to(KernelModule(path, namespace), lacking[module])
            yield from (f"{_shown(path)}: {name}" for name in names)

    def write_tests(self, ops: Collection[str], folder: Path) -> Iterator[str]:
        """Writes a test for each op to which no file in the folder refers by any of its names."""
        files = list(folder.rglob("*.py"))
        used = {name for path in files if path.is_file() for name in _references(path)}
        # pytest wants the names of files to differ, even in different folders.
        namer = Namer(path.stem.lower() for path in files)
        for interface in self._interfaces:
            endpoints = (name.path[-1] for name in interface.public_names)
            names = [interface.op.name, interface.raw_name, *endpoints]
            if interface.op.name in ops and used.isdisjoint(names):
                name = namer.claim_numbered(f"test_{snake_case(interface.op.name)}")
                code = self._render(
                    "test",
                    name=name,
                    package=self._package,
                    interface=interface,
                    is_compiled=bool(self._settings.library),
                )
                _create(folder / f"{name}.py", code)
                yield f"{_shown(folder / name)}.py: {name}"

    def _kernel_files(self) -> dict[str, Path]:
        """Returns each kernel module's file. It makes missing ones, as the package needs all."""
        files = {}
        for family in dict.fromkeys(self._families.values()):
            if family.kernels is None:
                example = self._package.replace(".", "_") + "_kernels"
                raise GenerationError(
                    f'no module is named for the kernels; set kernels = "{example}" in '
                    "[tool.opwright], or give --kernels"
                )
            with importing(self._settings):
                paths = module_files(family.kernels, self._source_root)
            for path in paths:
                if not path.exists():
                    _create(self._own(path), f'"""What the ops of `{self._package}` compute."""\n')
                    importlib.invalidate_caches()
            files[family.kernels] = paths[-1]
        return files

    def _own(self, path: Path) -> Path:
        real = path.resolve()
        is_installed = real.is_relative_to(Path(sysconfig.get_path("purelib")).resolve())
        if is_installed or not any(map(real.is_relative_to, self._own_folders)):
            raise GenerationError(
                f'the kernel module {path} is not part of this project; set "kernels" to another'
            )
        return path

    def _add_to(self, module: KernelModule, skeletons: list[tuple[Interface, Role]]) -> list[str]:
        ow = module.imported(None, "opwright", "ow")
        implement = module.imported(self._package, implement_name(self._interfaces), "implement")
        names = []
        for interface, role in skeletons:
            names.append(module.namer.claim(f"{snake_case(interface.op.name)}_{role.suffix}"))
            parameters, result = role.signature(interface, ow)
            decorator = f"{implement}.{interface.raw_name}.{role.decorator}"
            context = {"decorator": decorator, "parameters": parameters, "result": result}
            module.add(self._render("function", name=names[-1], **context))
        module.save()
        return names

    def _render(self, template: str, **context: object) -> str:
        code = self._templates.render(f"scaffold/{template}.py", todo=SKELETON_MESSAGE, **context)
        return self._style.format(code).decode()


def _references(path: Path) -> Iterator[str]:
    """Yields the names that a file imports, takes from a module, or has as strings."""
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):  # It tests nothing as it is.
        return
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name) | ast.alias(name) | ast.Constant(str(name)):
                yield name


def _create(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(exist_ok=False)
    try:
        path.write_bytes(text.encode())
    except OSError as error:
        path.unlink()  # Half a file would break the next run.
        raise GenerationError(f"cannot write {path}: {error.strerror}") from error


def _shown(path: Path) -> str:
    return relative_path(path).as_posix()

"""Collects the findings about compiled libraries, for `opwright kernels` and the build hook."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence

from opwright_codegen._checks.compiled.library import LoadedLibraries, file_findings
from opwright_codegen._diagnostics import Diagnostic, Error, GenerationError, Location, suggestion
from opwright_codegen._implementation import implementations, import_name
from opwright_codegen._library_files import LibraryFile, library_files
from opwright_codegen._paths import relative_path
from opwright_codegen._pipeline import find_sources, sound_library
from opwright_codegen._probe.questions import LoadFailure, TensorFlow
from opwright_codegen._settings import Settings
from opwright_codegen._targets import TARGETS


class Project:
    """The definitions of a project's packages, several of which may share a compiled library."""

    def __init__(self, packages: Sequence[Settings]) -> None:
        self._libraries = {
            each.out: sound_library(each, find_sources(each)) for each in packages if each.library
        }
        self._defined = {name for each in self._libraries.values() for name in each.names or ()}

    def kernel_findings(self, settings: Settings, python: str | None) -> list[Diagnostic]:
        """Returns all that is wrong with a package's libraries, and with its gradients for them."""
        return _reported(settings, self._all_findings(settings, python))

    def wheel_findings(self, settings: Settings, files: Sequence[LibraryFile]) -> list[Diagnostic]:
        """Returns the reasons not to ship `files`. Without TensorFlow, it cannot look into them."""
        return _reported(settings, self._wheel_findings(settings, files))

    def _all_findings(self, settings: Settings, python: str | None) -> Iterator[Diagnostic]:
        library, files = self._libraries[settings.out], library_files(settings)
        if unusable := list(file_findings(files)):
            yield from unusable
            return
        on_numpy = TARGETS[settings.target].has_numpy_kernels
        implemented = implementations(settings) if on_numpy else {}
        ported = {name for name, each in implemented.items() if each.kernel}
        with TensorFlow(python) as tensorflow:
            loaded = LoadedLibraries(tensorflow, files)
            if loaded.failures:  # Everything else would only echo them.
                yield from loaded.failures
                return
            yield from self._definition_findings(settings, loaded, ported)
            yield from loaded.kernel_findings(library, ported)
            yield from loaded.stray_kernel_findings(self._defined)
            if settings.kernels and not on_numpy:
                yield from _gradient_findings(settings, tensorflow, self._defined)

    def _wheel_findings(
        self, settings: Settings, files: Sequence[LibraryFile]
    ) -> Iterator[Diagnostic]:
        with TensorFlow() as tensorflow:
            if (unusable := list(file_findings(files))) or not tensorflow.is_available:
                yield from unusable
                return
            if not all(file.path(tensorflow.release).exists() for file in files):
                return  # The wheel is for other releases than the one that builds it.
            loaded = LoadedLibraries(tensorflow, files)
        # A build imports no kernels and sees no other wheel, though either may serve an op.
        may_be_ported = settings.kernels and TARGETS[settings.target].has_numpy_kernels
        elsewhere = self._defined if may_be_ported or len(files) < len(settings.library) else ()
        yield from loaded.failures or self._definition_findings(settings, loaded, elsewhere)

    def _definition_findings(
        self, settings: Settings, loaded: LoadedLibraries, served_elsewhere: Collection[str]
    ) -> Iterator[Diagnostic]:
        library = self._libraries[settings.out]
        found = loaded.definition_findings(library, self._defined, served_elsewhere)
        return (each for each in found if settings.selects(each.op))


def _gradient_findings(
    settings: Settings, tensorflow: TensorFlow, defined: Collection[str]
) -> Iterator[Diagnostic]:
    if not (settings.package_folder() / "__init__.py").is_file():
        raise GenerationError(f"{settings.out} has no package; run `opwright generate` first")
    package, root = import_name(settings)
    try:
        gradients = tensorflow.import_gradients(package, [str(root), os.getcwd()])
    except LoadFailure as failure:
        message = f"importing {package} and its gradients failed: {failure}"
        yield Diagnostic(Location(str(settings.out)), Error.LOAD_FAILED, "", message)
        return
    known = {*defined, *tensorflow.registered_ops()}
    for name, file, line in gradients:
        if name not in known:
            hint = suggestion(name, defined) or "; define it, or remove the gradient"
            place = Location(str(relative_path(file)), line, 1)
            message = f"the gradient is for an op that is not defined{hint}"
            yield Diagnostic(place, Error.MISSING_OP, name, message)


def _reported(settings: Settings, findings: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [each for each in findings if not settings.ignores(each)]

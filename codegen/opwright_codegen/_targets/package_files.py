"""Renders the files that every package of wrappers has, whatever it runs on."""

from opwright_codegen._output.formatting import SourceTemplates
from opwright_codegen._python.package import Package


def package_files(package: Package, templates: SourceTemplates, folder: str = "") -> dict[str, str]:
    """Returns the text of each file. `folder` holds the templates of the public modules."""

    def render(template: str, key: str = "", **context: object) -> str:
        return templates.render(template, key, package=package, **context)

    files = {
        "__init__.py": render(f"{folder}__init__.py", namespace=package.root),
        "raw_ops.py": render(f"{folder}raw_ops.py", namespace=package.raw_ops),
        "_ops/__init__.py": render("_ops/__init__.py"),
        "py.typed": "",
    }
    for namespace in package.namespaces:
        path = "/".join([*namespace.path, "__init__.py"])
        files[path] = render(f"{folder}namespace.py", namespace=namespace)
    for module in package.modules + package.old_names:
        files[f"_ops/{module.name}.py"] = render(
            "_ops/module.py", module.fingerprint, module=module
        )
    for handwritten in package.handwritten:
        files[f"_ops/{handwritten.name}.py"] = render("_ops/handwritten.py", module=handwritten)
    return files

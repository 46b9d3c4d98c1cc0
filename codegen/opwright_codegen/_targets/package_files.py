"""Renders the files that every package of wrappers has, whatever it runs on."""

from opwright_codegen._output.render import Templates
from opwright_codegen._python.package import Package


def package_files(package: Package, templates: Templates, folder: str = "") -> dict[str, str]:
    """Returns the text of each file. `folder` holds the templates of the public modules."""

    def render(template: str, **context: object) -> str:
        return templates.render(template, package=package, **context)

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
        files[f"_ops/{module.name}.py"] = render("_ops/module.py", module=module)
    for handwritten in package.handwritten:
        files[f"_ops/{handwritten.name}.py"] = render("_ops/handwritten.py", module=handwritten)
    return files

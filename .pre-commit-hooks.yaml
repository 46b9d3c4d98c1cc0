- id: opwright-generate
  name: opwright generate
  description: Regenerate the packages in [tool.opwright]; the hook fails if that changes a file.
  entry: opwright generate
  language: python
  # A deleted definition matters too, and no pattern of files sees one.
  always_run: true
  pass_filenames: false

- id: opwright-check
  name: opwright generate --check
  description: Fail if a generated package is out of date, and write nothing.
  entry: opwright generate --check
  language: python
  always_run: true
  pass_filenames: false

- id: opwright-lint
  name: opwright lint
  description: Report mistakes and weak spots in op definitions.
  entry: opwright lint
  language: python
  always_run: true
  pass_filenames: false

- id: opwright-breaking
  name: opwright breaking
  description: Report changes since the last commit that break stored graphs or Python callers.
  entry: opwright breaking
  args: [--against, HEAD]
  language: python
  always_run: true
  pass_filenames: false

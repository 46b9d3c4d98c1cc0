"""The private names that opwright's other packages use, in a module for each subject.

A door only imports, and so loads no more of the runtime than its subject needs. Nothing here is
for users: it serves the standard kernels where they extend the runtime, and the generator.
"""

"""The handwritten functions of the standard library. Users reach them through `opwright_ops`.

They have TensorFlow's public names, where such a name means something other than one raw op.
Each is made of raw ops alone, so it works in graphs, under tapes and on devices, and each gives its
`name` to the op that makes its result. A module's `ENDPOINTS` say where its functions appear.
"""

"""Compiles a loop that runs often into one Python function of direct NumPy calls.

`turn` lists the steps of one turn. `source` writes the function for the shapes that a turn was seen
to have, and `loop` decides when to do so, and takes over wherever those shapes do not hold.
`dataflow` brings the loops of TensorFlow 1 into the same form.
"""

"""What a kernel may use besides its inputs: state, variables, time and files."""

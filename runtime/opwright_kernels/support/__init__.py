"""What several families of ops share. It registers nothing."""

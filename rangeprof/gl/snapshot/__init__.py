"""Reading a context's objects and state back as the calls that make them again."""

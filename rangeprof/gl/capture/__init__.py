"""The part that runs inside the program: it picks a frame and records it."""

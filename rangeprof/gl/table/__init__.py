"""OpenGL as data. It drives the hook, the recorder and the replayer."""

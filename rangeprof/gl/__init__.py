"""OpenGL: the call table, the hook, capture and replay."""

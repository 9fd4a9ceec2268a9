"""One hook below every binding, at libglvnd, through which Linux programs reach OpenGL."""

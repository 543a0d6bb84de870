"""Whatever scores frames: the golden model, the virtual board or a real one."""

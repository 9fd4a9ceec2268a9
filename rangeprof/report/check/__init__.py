"""The result of a check as text. Each format is a module with `render(comparison)`."""

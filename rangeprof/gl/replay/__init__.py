"""Running a captured frame again, headless, and measuring it."""

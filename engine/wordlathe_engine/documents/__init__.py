"""Taking the prose out of a file, and putting other prose back in its place."""

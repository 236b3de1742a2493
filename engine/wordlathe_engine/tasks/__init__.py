"""What the engine can do with a loaded model. A task takes a request and yields events."""

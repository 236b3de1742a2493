"""What one client may ask of the server."""

BODY_BYTES = 4_000_000
SCHEMA_BYTES = 200_000
"""A request's tools and response format, together."""
CHOICES = 64
"""`n` times the number of prompts."""
REQUESTS = 64
"""Running or waiting."""
CONNECTIONS = 256

"""Finding, fetching, converting and keeping models."""

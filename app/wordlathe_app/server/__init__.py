"""The OpenAI-compatible server. It has no Qt: `wordlathe serve` and the Server page both run `serve`."""

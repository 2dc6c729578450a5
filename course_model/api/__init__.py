"""OpenAI's request and reply formats, which the built-in model's server speaks."""

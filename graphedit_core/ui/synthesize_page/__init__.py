"""The Synthesize page: conditional egonets (CDGraph), and a synthetic twin of the whole network."""

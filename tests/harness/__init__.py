"""The real Claude Code and the real `clv` in a scratch HOME, between a scripted model and a simulated device."""

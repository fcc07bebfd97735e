"""Commands, and what they print: terminal, JSON and Actions output."""

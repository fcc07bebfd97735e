"""The sandbox: bubblewrap holds each command, and the proxy of Anthropic's sandbox runtime is its only way out."""

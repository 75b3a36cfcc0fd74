"""What starts the gateway's program, and the helpers that it runs."""

"""The dump format: its header, what it holds, and how its text is masked."""

"""The dump format: its header, what it holds, and how env values are masked."""

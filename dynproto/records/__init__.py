"""Many messages in a file or stream: framings, compression and pasted forms."""

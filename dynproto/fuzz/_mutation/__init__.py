"""Changing messages by their structure."""

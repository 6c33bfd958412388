"""Offline, culturally aware image captions."""

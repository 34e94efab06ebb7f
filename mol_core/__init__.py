"""Paretoscope."""

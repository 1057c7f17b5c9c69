"""Simulated parts and devices. Nothing that judges a part imports this package."""
